# Each tests/fuzz/NAME_fuzzer.c is one program. They need clang, and SANITIZE with fuzzer-no-link.

FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/*_fuzzer.c))
FUZZ_HELPERS := $(addprefix $(BUILD)/obj/tests/,fuzz/fuzz.o fuzz/client.o unit/analysis/properties.o)
USES_fuzz := service $(USES_cli)

.PHONY: fuzzers
fuzzers: $(FUZZERS)

$(FUZZERS): $(BUILD)/%: $(BUILD)/obj/%.o $(FUZZ_HELPERS) $(call archives_for,fuzz)
	@mkdir -p $(@D)
	$(LINK) -fsanitize=fuzzer -Wl,--wrap=open -o $@ $^ $(call libs_for,fuzz)
