/* daemon/collector/code/scripts.h: a process's interpreter, and the code that it has been seen to
 * run. */
#pragma once
#include "daemon/collector/code/binary.h"

/* It starts zeroed. */
struct scripts {
	struct interpreter interpreter;
	const struct binary *home; /* Of the interpreter. Only for comparing. */
	int64_t captures, failures;

	/* Private. */
	struct address_map codes;
	size_t bytes;
	struct binary *lines; /* It has the frames. */
};

void scripts_free(struct scripts *scripts);

/* Takes up the interpreter in a module that has been loaded, if it has one and it is the first.
 * Returns why its frames cannot be read, which the binary owns; or NULL. */
const char *scripts_meet_module(struct scripts *scripts, struct binary *binary, uint64_t bias);

bool scripts_have_code(const struct scripts *scripts, uint64_t key);
/* False if its parts do not fit in `size`. */
bool scripts_add_code(struct scripts *scripts, const struct wire_script_code *record, size_t size);
struct frame *scripts_frame(struct scripts *scripts, struct script_frame frame); /* Or a marker. */
