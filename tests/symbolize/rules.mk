# libdeflate unpacks debug sections in under half of zlib's time, and a program's exit waits for it.
LIBS_symbolize += -ldeflate

test-tools: $(BUILD)/tests/symbolize/lookup

$(BUILD)/tests/symbolize/lookup: $(BUILD)/obj/tests/symbolize/lookup.o $(call archives_for,symbolize)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(call libs_for,symbolize)
