# A weak reference alone takes nothing from an archive.
$(BUILD)/sleepy: LDFLAGS += $(foreach name,tree calls stacks annotate diff export view doctor,\
	$(if $(wildcard cli/$(name).c),-u command_$(name)))
