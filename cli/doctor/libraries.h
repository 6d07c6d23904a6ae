/* cli/doctor/libraries.h: the libraries that a program would load, found by the loader's rules
 * without running either. */
#pragma once
#include "common/elf/elf_dynamic.h"

struct loaded_file {
	char *name;	  /* As it was asked for. */
	char *path;	  /* NULL if it was not found. */
	size_t needed_by; /* The index of the file that asked first. */
	struct dynamic_info info;
};

struct load_order {
	ARRAY(struct loaded_file) files; /* The program, then its libraries. */
};

/* Fails if the program is no ELF file for this machine. Free *order even then. */
MUST_CHECK bool load_order_find(const char *program, struct load_order *order, struct error *err);
void load_order_free(struct load_order *order);
