test-tools: $(BUILD)/tests/symbolize/lookup

$(BUILD)/tests/symbolize/lookup: $(BUILD)/obj/tests/symbolize/lookup.o $(ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBRARIES)

# The file that module_test damages. Fixed flags and paths keep seeded damage the same everywhere.
$(BUILD)/tests/unit/symbolize/module_test: | $(BUILD)/tests/unit/symbolize/module_test.sample
$(BUILD)/tests/unit/symbolize/module_test.sample: \
		$(addprefix tests/symbolize/fixtures/,names.cpp probe.c probe.h)
	@mkdir -p $(@D)
	g++ -g -O2 -fdebug-prefix-map=$(CURDIR)=. -o $@ $(filter-out %.h,$^)
