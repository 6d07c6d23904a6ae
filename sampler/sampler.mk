# An imported function's arguments and results stay in the vector registers while its call is counted.
SAMPLER_FLAGS += -mgeneral-regs-only
# Keeps the small variables, which a tick reads, together and apart from the large tables.
SAMPLER_FLAGS += -fdata-sections
$(BUILD)/libsleepy.so: override LDFLAGS += -Wl,--sort-section=alignment
SAMPLER_FLAGS += -fno-jump-tables
