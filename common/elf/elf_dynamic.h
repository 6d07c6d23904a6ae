/* common/elf/elf_dynamic.h: what an ELF file asks of the dynamic loader. */
#pragma once
#include "common/elf/elf_image.h"
#include "common/memory.h"

/* Owns its strings, each of which is NULL if the file has none. */
struct dynamic_info {
	char *interpreter, *soname, *rpath, *runpath;
	ARRAY(char *) needed;
	bool is_static;		  /* A program that starts without the loader. */
	bool skips_default_paths; /* Linked with -z nodefaultlib. */
};

struct dynamic_info dynamic_info_read(struct elf_image *file);
void dynamic_info_free(struct dynamic_info *info);
