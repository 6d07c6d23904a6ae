/* report/asm/annotate_decode.h: a function's instructions, from capstone. */
#pragma once
#include "report/resolve/program_file.h"

struct instruction {
	uint64_t elf_addr;
	size_t size;
	char *text; /* With the name of what a call or a far jump goes to. */
};

typedef ARRAY(struct instruction) instructions;

/* Appends all of the function that holds `elf_addr`. */
MUST_CHECK bool decode_function(struct program_file *file, uint64_t elf_addr, instructions *out,
				struct error *err);
void instructions_free(instructions *list);
