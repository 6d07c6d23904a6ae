# make install, make uninstall and make deb. docs/install.md describes them.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
LDCONFIG ?= ldconfig
VERSION = $(shell sed -n 's/.*SLEEPY_VERSION "\(.*\)"/\1/p' common/version.h)

.PHONY: install uninstall deb

install: all
install uninstall:
	@PREFIX="$(PREFIX)" LIBDIR="$(LIBDIR)" DESTDIR="$(DESTDIR)" \
		LDCONFIG="$(LDCONFIG)" BUILD="$(BUILD)" VERSION="$(VERSION)" packaging/install $@

# With Debian's own flags, but for those that the user has given.
debian_flags = $(foreach name,CFLAGS CPPFLAGS LDFLAGS,$(if $(filter file undefined,$(origin $(name))),\
	$(name)='$(shell DEB_BUILD_MAINT_OPTIONS=hardening=+all dpkg-buildflags --get $(name))'))
DEB_ROOT = $(BUILD)/deb/debian/sleepy

# Linked against what the programs load with dlopen, so that dpkg can tell those libraries' packages.
DEB_LOADER = $(BUILD)/deb/loader
LOADED_LIBRARIES := -lcapstone -lcurl -lmicrohttpd

deb:
	$(RM) -r $(DEB_ROOT)
	$(MAKE) $(debian_flags) BUILD=$(BUILD)/deb DESTDIR=$(DEB_ROOT) PREFIX=/usr \
		LIBDIR=/usr/lib/$(shell dpkg-architecture --query DEB_HOST_MULTIARCH) install
	$(CC) -shared -o $(DEB_LOADER) -xc /dev/null $(UNPACKED_LIBRARIES) -Wl,--no-as-needed $(LOADED_LIBRARIES)
	packaging/deb/pack $(DEB_ROOT) $(VERSION) $(BUILD) $(DEB_LOADER)
