EXTENSION = xform
MODULE_big = xform
PGFILEDESC = "xform - run dbt projects inside PostgreSQL"
DATA = $(wildcard xform--*.sql)

PG_CONFIG ?= pg_config

MACRO_FILES := $(sort $(shell find src/macros -name '*.sql'))
EMBEDDED_MACROS = src/macros/embedded.c
SOURCES := $(sort $(filter-out src/cli/% $(EMBEDDED_MACROS),$(shell find src -name '*.c')))
OBJS = $(SOURCES:.c=.o) $(EMBEDDED_MACROS:.c=.o)

LIBRARIES = yaml-0.1 libpcre2-8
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

EXTRA_CLEAN = $(EMBEDDED_MACROS) $(OBJS:.o=.d)

# Without PGXS only the targets of development.mk work, and they install it.
PGXS := $(wildcard $(shell $(PG_CONFIG) --pgxs 2>/dev/null))
ifeq ($(PGXS),)
all install:
	$(error PostgreSQL's server development files are missing; see test/install-packages)
endif
include $(PGXS) test/development.mk
-include $(OBJS:.o=.d)

# The folders are prerequisites so that removing a file is noticed.
$(EMBEDDED_MACROS): src/macros/embed.sh $(MACRO_FILES) $(sort $(dir $(MACRO_FILES)))
	cd src/macros && ./embed.sh $(MACRO_FILES:src/macros/%=%) > $(@F)
