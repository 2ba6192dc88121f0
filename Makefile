EXTENSION = xform
MODULE_big = xform
PGFILEDESC = "xform - run dbt projects inside PostgreSQL"
DATA = $(wildcard xform--*.sql)

PG_CONFIG ?= pg_config

MACRO_FILES := $(sort $(shell find src/macros -name '*.sql'))
PAGE_FILES := $(sort $(wildcard $(addprefix src/report/page/*.,css html js)))
EMBEDDED = src/macros/embedded.c src/report/page/embedded.c
SOURCES := $(sort $(filter-out src/cli/% $(EMBEDDED),$(shell find src -name '*.c')))
OBJS = $(SOURCES:.c=.o) $(EMBEDDED:.c=.o)

LIBRARIES = yaml-0.1 libpcre2-8 md4c-html
SHLIB_LINK := $(shell pkg-config --libs $(LIBRARIES) 2>/dev/null)
SHLIB_EXPORTS = src/exports.txt

# The server's headers are not written for -Wextra, so they count as system headers.
PG_CPPFLAGS = -Isrc -isystem $(includedir_server) \
	$(shell pkg-config --cflags $(LIBRARIES) 2>/dev/null)
PG_CFLAGS = -MMD -MP -Wextra -Wno-unused-parameter -Wno-missing-field-initializers \
	$(if $(findstring clang,$(shell $(CC) --version)),,-Wshadow=compatible-local)

# Nothing here is called per row from an expression, so JIT bitcode would never be inlined.
override with_llvm = no

REGRESS = $(sort $(basename $(notdir $(wildcard sql/*.sql))))
ISOLATION = $(sort $(basename $(notdir $(wildcard test/specs/*.spec))))
ISOLATION_OPTS = --inputdir=test
TAP_TESTS = 1
PROVE_TESTS = $(sort $(wildcard test/t/*.pl))
PROVE_FLAGS = -I test/perl

EXTRA_CLEAN = $(EMBEDDED) $(OBJS:.o=.d) $(wildcard test/*/*.[od])

# Without PGXS only the targets of development.mk work, and they install it.
PGXS := $(wildcard $(shell $(PG_CONFIG) --pgxs 2>/dev/null))
ifeq ($(PGXS),)
all install:
	$(error PostgreSQL's server development files are missing; see test/install-packages)
endif
include $(PGXS) src/cli/client.mk test/development.mk
-include $(OBJS:.o=.d)

# The folders are prerequisites so that removing a file is noticed.
src/macros/embedded.c: src/embed.sh $(MACRO_FILES) $(sort $(dir $(MACRO_FILES)))
	$(SHELL) $< bundled_macro_files $(@D) $(MACRO_FILES) > $@

src/report/page/embedded.c: src/embed.sh $(PAGE_FILES)
	$(SHELL) $< docs_page_files $(@D) $(PAGE_FILES) > $@
