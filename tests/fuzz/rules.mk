# Each tests/fuzz/NAME_fuzzer.c is one program. They need clang, and SANITIZE with fuzzer-no-link.

FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/*_fuzzer.c))
FUZZ_HELPERS := $(addprefix $(BUILD)/obj/tests/,fuzz/fuzz.o fuzz/client.o unit/analysis/properties.o)

.PHONY: fuzzers
fuzzers: $(FUZZERS)

$(FUZZERS): $(BUILD)/%: $(BUILD)/obj/%.o $(FUZZ_HELPERS) $(ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) -fsanitize=fuzzer -Wl,--wrap=open -o $@ $^ $(LIBRARIES)
