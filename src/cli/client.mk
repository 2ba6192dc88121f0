# The client.  It shares the portable folders with the extension, but compiles them as FRONTEND.
CLIENT = build/xform
CLIENT_SOURCES := $(sort $(shell find src/cli src/common src/value src/jinja -name '*.c'))
CLIENT_OBJS = $(CLIENT_SOURCES:src/%.c=build/%.o)
CLIENT_LIBRARIES = yaml-0.1 libcurl libarchive
CLIENT_CPPFLAGS := -DFRONTEND -isystem $(includedir) \
	$(shell pkg-config --cflags $(CLIENT_LIBRARIES) 2>/dev/null)

.PHONY: install-client uninstall-client clean-client

all: $(CLIENT)
install: install-client
uninstall: uninstall-client
clean: clean-client

build/%.o: src/%.c
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(CPPFLAGS) $(CLIENT_CPPFLAGS) -c -o $@ $<

# libpgcommon hashes with OpenSSL if the server was built with it.
$(CLIENT): $(CLIENT_OBJS)
	$(CC) $(CFLAGS) -o $@ $^ $(LDFLAGS) $(LDFLAGS_EX) -L$(pkglibdir) -lpgcommon -lpgport $(libpq) \
		$(shell pkg-config --libs $(CLIENT_LIBRARIES)) $(filter -lcrypto -lintl -lm,$(LIBS))

install-client: $(CLIENT)
	$(MKDIR_P) '$(DESTDIR)$(bindir)'
	$(INSTALL_PROGRAM) $(CLIENT) '$(DESTDIR)$(bindir)/xform'

uninstall-client:
	rm -f '$(DESTDIR)$(bindir)/xform'

clean-client:
	rm -rf build

-include $(CLIENT_OBJS:.o=.d)
