# `make` builds libsleepy.so, sleepyd and sleepy in $(BUILD). scripts/test runs every check.

BUILD ?= build
CFLAGS ?= -O2 -g
# WERROR=1 makes warnings errors. SANITIZE=address,undefined instruments all but the sampler.
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes $(if $(WERROR),-Werror)
SANITIZERS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)
# What scripts/setup could not install without removing another package.
UNPACKED_HEADERS := $(addprefix -isystem ,$(wildcard unpacked/usr/include unpacked/usr/include/*-linux-gnu))
UNPACKED_LIBRARIES := $(addprefix -L,$(wildcard unpacked/usr/lib/*-linux-gnu))
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -I. -I$(BUILD)/generated $(UNPACKED_HEADERS)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP
LINK = $(CC) $(CFLAGS) $(SANITIZERS) $(UNPACKED_LIBRARIES) $(LDFLAGS) -Wl,--as-needed

.DELETE_ON_ERROR:
.SECONDEXPANSION:
.PHONY: all clean test bench unit-tests sanitized threads test-tools generated print-language

all: $(BUILD)/libsleepy.so $(BUILD)/sleepyd $(BUILD)/sleepy

# Each folder is a static library that links against only the folders it may use.

FOLDERS := common unwind symbolize formats analysis daemon service attach cover cli
USES_common := common
USES_unwind := unwind common
USES_symbolize := symbolize common
USES_formats := formats common
USES_analysis := analysis formats common
USES_daemon := daemon unwind symbolize formats common
USES_service := service $(USES_daemon)
USES_attach := attach $(USES_daemon)
USES_cover := cover analysis $(USES_attach)
USES_cli := cli $(USES_cover)
LIBS_common := -ldl -lpthread -lrt
LIBS_unwind := -lunwind-generic -lunwind
LIBS_symbolize := -ldw -lelf -liberty -llzma -lzstd -ldeflate
LIBS_formats := -lprotobuf-c -lz -ldeflate -ljansson -lm
LIBS_analysis := -lm
LIBS_service := -linih
LIBS_test_unwind := -ldw -lelf
LIBS_cli := -ljansson

objects_of = $(patsubst %.c,$(BUILD)/obj/%.o,$(filter-out %/main.c,$(wildcard $1/*.c)))
archives_for = $(USES_$1:%=$(BUILD)/lib/%.a)
libs_for = $(foreach folder,$(USES_$1),$(LIBS_$(folder))) $(LDLIBS)

# Naming them keeps make from treating them as intermediate files.
$(FOLDERS:%=$(BUILD)/lib/%.a) $(patsubst %.c,$(BUILD)/obj/%.o,\
	$(wildcard $(FOLDERS:=/*.c) tests/unit/*.c tests/unit/*/*.c)):

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) $(SANITIZERS) -c -o $@ $<

$(BUILD)/lib/%.a: $$(call objects_of,$$*) %
	@mkdir -p $(@D)
	$(RM) $@ && $(AR) rcs $@ $(filter %.o,$^)

$(BUILD)/sleepyd: $(BUILD)/obj/service/main.o $(call archives_for,service)
	$(LINK) -o $@ $^ $(call libs_for,service)

$(BUILD)/sleepy: $(BUILD)/obj/cli/main.o $(call archives_for,cli)
	$(LINK) -o $@ $^ $(call libs_for,cli)

# Generated sources.

PPROF := $(BUILD)/generated/formats/pprof.pb-c
SYSCALL_NAMES := $(BUILD)/generated/daemon/syscall_names.inc
generated: $(PPROF).h $(SYSCALL_NAMES)

$(PPROF).c $(PPROF).h &: formats/pprof.proto
	@mkdir -p $(@D)
	protoc-c --c_out=$(BUILD)/generated $<

$(PPROF).o: $(PPROF).c
	$(COMPILE) $(SANITIZERS) -c -o $@ $<

$(SYSCALL_NAMES):
	@mkdir -p $(@D)
	$(CC) -dM -E -include asm/unistd.h - </dev/null | \
		sed -n 's/^#define __NR_\([a-z0-9_]*\) \([0-9]*\)$$/[\2] = "\1",/p' >$@

$(call objects_of,formats): | $(PPROF).h
$(call objects_of,daemon): | $(SYSCALL_NAMES)
$(BUILD)/lib/formats.a: $(PPROF).o

# The sampler runs inside other programs: it links libc alone and binds at load, since lazy
# binding needs kilobytes of stack. Fortified headers would rename the functions that it wraps.

SAMPLER_SOURCES := $(wildcard sampler/*.c sampler/*.S sampler/wrap/*.c sampler/wrap/*.S \
	common/*_sigsafe.c unwind/*_sigsafe.c) common/error.c common/output.c common/paths.c common/tree.c
SAMPLER_OBJECTS := $(patsubst %,$(BUILD)/preload/%.o,$(basename $(SAMPLER_SOURCES)))
SAMPLER_FLAGS := -fPIC -fvisibility=hidden -ftls-model=initial-exec -fno-plt -fno-lto \
	-fasynchronous-unwind-tables -fno-stack-protector -U_FORTIFY_SOURCE
# Separate libraries before glibc 2.34, and empty since. dlsym must find what is wrapped in them.
PARTS_OF_LIBC := -Wl,--no-as-needed -ldl -lpthread -lrt

$(BUILD)/preload/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) $(SAMPLER_FLAGS) -c -o $@ $<

$(BUILD)/preload/%.o: %.S
	@mkdir -p $(@D)
	$(COMPILE) $(SAMPLER_FLAGS) -c -o $@ $<

# Its flags decide how much stack it takes, so a test of stale objects would prove nothing.
$(SAMPLER_OBJECTS): Makefile $(wildcard sampler/*.mk)

$(BUILD)/libsleepy.so: sampler/versions.map $(SAMPLER_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ -Wl,--version-script=$^ $(PARTS_OF_LIBC) \
		-Wl,-soname,libsleepy.so,-Bsymbolic-functions,-z,now,-z,defs,-z,nodelete,-z,noexecstack

# Unit tests: tests/unit/FOLDER/NAME_test.c is one program. Other files there are its helpers.

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*/*_test.c))
unit-tests: $(UNIT_TESTS)

# Those of the sampler include the file that they test, and do without the parts that they never call.
# In calls/ it meets the collector.
$(BUILD)/obj/tests/unit/sampler/%.o $(BUILD)/obj/tests/unit/calls/%.o: LANGUAGE += -ffunction-sections
LIBS_test_sampler := -Wl,--gc-sections
LIBS_test_calls := $(LIBS_test_sampler)
USES_calls := $(USES_daemon)

test_helpers = $(filter-out %_test.o,$(call objects_of,tests/unit/$1))
$(BUILD)/tests/unit/%: $(BUILD)/obj/tests/unit/%.o $(BUILD)/obj/tests/unit/main.o \
		$$(call test_helpers,$$(*D)) $$(call archives_for,$$(*D))
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(call libs_for,$(*D)) $(LIBS_test_$(*D)) $(shell pkg-config --libs check)

# The same under the sanitizers, in builds of their own. shared_*_test.c are those with threads.

THREADED_TESTS := $(basename $(wildcard tests/unit/*/shared_*_test.c))
# Optimising would take longer than it saves in the tests; scripts/fuzz asks for it.
SANITIZED_FLAGS ?= -O0
WITH_CLANG = BUILD=$(BUILD)/$@ CC=clang LDFLAGS=-fuse-ld=lld CFLAGS='-gline-tables-only $1'

sanitized:
	$(MAKE) $(call WITH_CLANG,$(SANITIZED_FLAGS)) SANITIZE=address,undefined,fuzzer-no-link unit-tests fuzzers

# This one also shows that clang can build the sampler.
threads:
	$(MAKE) $(call WITH_CLANG,-O1) SANITIZE=thread $(BUILD)/$@/libsleepy.so $(THREADED_TESTS:%=$(BUILD)/$@/%)

-include $(FOLDERS:=/*.mk) packaging/*.mk sampler/*.mk tests/*/rules.mk

test:
	scripts/test

bench: all
	python3 -B bench/run.py $(BUILD)

print-language:
	@echo $(LANGUAGE)

clean:
	$(RM) -r $(BUILD)

-include $(shell find $(BUILD) -name '*.d' -not -path '*/node_modules/*' 2>/dev/null)
