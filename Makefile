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

# Both programs and the tests take what they need from one archive. scripts/check-layers sees to
# it that each folder uses only those that it may.

files_in = $(sort $(shell find $1 -name '$2'))
FOLDERS := common unwind interpreters symbolize formats analysis daemon attach cover report cli
SOURCES := $(filter-out %/main.c,$(call files_in,$(FOLDERS),*.c))
OBJECTS := $(SOURCES:%.c=$(BUILD)/obj/%.o)
ARCHIVE := $(BUILD)/product.a
LIBRARIES := -lunwind-generic -lunwind -ldw -lelf -liberty -llzma -lzstd -ldeflate -lz \
	-lprotobuf-c -ljansson -linih -lm -ldl -lpthread -lrt $(LDLIBS)

# Naming them keeps make from treating them as intermediate files.
$(patsubst %.c,$(BUILD)/obj/%.o,$(call files_in,tests/unit,*.c)):

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) $(SANITIZERS) -c -o $@ $<

# A folder changes when a source leaves it.
$(ARCHIVE): $(OBJECTS) $(sort $(dir $(SOURCES)))
	$(RM) $@ && $(AR) qcs $@ $(filter %.o,$^)

$(BUILD)/sleepyd: $(BUILD)/obj/daemon/main.o $(ARCHIVE)
$(BUILD)/sleepy: $(BUILD)/obj/cli/main.o $(ARCHIVE)
$(BUILD)/sleepyd $(BUILD)/sleepy:
	$(LINK) -o $@ $^ $(LIBRARIES)

# Generated sources.

PPROF := $(BUILD)/generated/formats/pprof/pprof.pb-c
SYSCALL_NAMES := $(BUILD)/generated/daemon/collector/aggregate/syscall_names.inc
generated: $(PPROF).h $(SYSCALL_NAMES)

$(PPROF).c $(PPROF).h &: formats/pprof/pprof.proto
	@mkdir -p $(@D)
	protoc-c --c_out=$(BUILD)/generated $<

$(PPROF).o: $(PPROF).c
	$(COMPILE) $(SANITIZERS) -c -o $@ $<

$(SYSCALL_NAMES):
	@mkdir -p $(@D)
	$(CC) -dM -E -include asm/unistd.h - </dev/null | \
		sed -n 's/^#define __NR_\([a-z0-9_]*\) \([0-9]*\)$$/[\2] = "\1",/p' >$@

$(OBJECTS): | $(PPROF).h $(SYSCALL_NAMES)
$(ARCHIVE): $(PPROF).o

# The sampler runs inside other programs: it links libc alone and binds at load, since lazy
# binding needs kilobytes of stack. Fortified headers would rename the functions that it wraps.

SAMPLER_SOURCES := $(call files_in,sampler,*.[cS]) $(call files_in,common unwind interpreters,*_sigsafe.c) \
	common/error.c $(addprefix common/protocol/,output.c paths.c process_tree.c)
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
$(BUILD)/tests/unit/sampler/% $(BUILD)/tests/unit/calls/%: LIBRARIES += -Wl,--gc-sections

test_helpers = $(patsubst %.c,$(BUILD)/obj/%.o,$(filter-out %_test.c,$(wildcard tests/unit/$1/*.c)))
$(BUILD)/tests/unit/%: $(BUILD)/obj/tests/unit/%.o $(BUILD)/obj/tests/unit/main.o \
		$$(call test_helpers,$$(*D)) $(ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBRARIES) $(shell pkg-config --libs check)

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

include report/html/page.mk packaging/install.mk sampler/sampler.mk $(wildcard tests/*/rules.mk)

test:
	scripts/test

bench: all
	python3 -B bench/run.py $(BUILD)

print-language:
	@echo $(LANGUAGE)

clean:
	$(RM) -r $(BUILD)

-include $(shell find $(BUILD) -name '*.d' -not -path '*/node_modules/*' 2>/dev/null)
