# Builds the fuzzer.  test/fuzz/run calls this from the root of the repository.
PG_CONFIG ?= pg_config
FUZZ_CC ?= clang-14
OUT := .cache/fuzz/$(firstword $(subst ., ,$(word 2,$(shell $(PG_CONFIG) --version))))

PORTABLE := $(shell find src/common src/value src/jinja -name '*.c') test/fuzz/host.c test/fuzz/targets.c
FOR_SERVER := src/graph/selector.c src/graph/method.c test/fuzz/selector.c
OBJECTS := $(patsubst %.c,$(OUT)/%.o,$(PORTABLE) $(FOR_SERVER))

# As in the server, signed overflow wraps.  An empty list's items are NULL, to which 0 is added.
FLAGS := -g -O1 -fwrapv -fno-strict-aliasing -fsanitize=fuzzer,address,undefined \
	-Wno-ignored-attributes -fno-sanitize=pointer-overflow -fno-sanitize-recover=undefined

# From 17, libpgcommon has its encoding functions under other names than libpq.
FRONTEND := -DFRONTEND -DUSE_PRIVATE_ENCODING_FUNCS

# Of the selection methods only the names are used, so what their searches call is left unresolved.
.cache/fuzz/fuzzer: $(OBJECTS)
	$(FUZZ_CC) $(FLAGS) -no-pie -Wl,--unresolved-symbols=ignore-all -o $@ $^ \
		-L$(shell $(PG_CONFIG) --pkglibdir) -L$(shell $(PG_CONFIG) --libdir) -lpgcommon -lpgport \
		$(shell pkg-config --libs yaml-0.1 libpcre2-8)

$(OUT)/%.o: %.c
	@mkdir -p $(@D)
	$(FUZZ_CC) $(FLAGS) -MMD -MP -D_GNU_SOURCE $(if $(filter $<,$(PORTABLE)),$(FRONTEND)) -Isrc \
		-isystem $(shell $(PG_CONFIG) --includedir-server) -c -o $@ $<

-include $(OBJECTS:.o=.d)
