/* cover/plan/landmarks.h: whether a module is one of the few that get hooks, told from its symbols.
 */
#pragma once
#include "symbolize/elf/elf_file.h"

#define NO_LANDMARK UINT64_MAX

/* Addresses are those in the ELF file. */
struct landmarks {
	uint64_t debug_state;	 /* What the loader calls when its list of libraries changes. */
	uint64_t stop_the_world; /* Where LeakSanitizer starts to trace. */
	bool makes_system_calls; /* It is, or holds, the C library. */
};

struct landmarks landmarks_find(const struct elf_file *module);
