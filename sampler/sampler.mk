# An imported function's arguments and results stay in the vector registers while its call is counted.
SAMPLER_FLAGS += -mgeneral-regs-only
