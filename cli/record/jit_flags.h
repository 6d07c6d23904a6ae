/* cli/record/jit_flags.h: has a JIT runtime name its code, where that changes nothing else. */
#pragma once
#include "common/memory.h"

#include <sys/types.h>

/* It starts zeroed. */
struct jit_flags {
	bool were_given;
	ARRAY(char *) command; /* Ends with NULL. It is empty unless it differs. */
	char *words;
};

/* May change the environment. Returns the command to run, which `flags` may own. */
char **jit_flags_supply(struct jit_flags *flags, char **command);
/* Removes the map that they made that process write. */
void jit_flags_clean_up(const struct jit_flags *flags, pid_t pid);
void jit_flags_free(struct jit_flags *flags);
