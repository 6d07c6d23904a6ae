/* report/resolve/program_file.h: the ELF file behind a mapping, and what it knows of an address
 * there. */
#pragma once
#include "common/elf/elf_image.h"
#include "formats/profile/profile.h"
#include "symbolize/module.h"

enum { MOST_INLINED = 64 }; /* Room for the frames at one address. */

/* Read the first four fields freely. */
struct program_file {
	char *path;
	char build_id[2 * WIRE_MAX_BUILD_ID + 1]; /* In hex; empty if there is none. */
	struct elf_image *image;
	int fd;
	struct module *module;
	struct rule_cache *rules;
};

/* On success the caller owns *out. The error names the file. */
MUST_CHECK bool program_file_open(const char *path, struct program_file **out, struct error *err);
void program_file_close(struct program_file *file); /* Accepts NULL. */

/* False if either lacks a build id. */
bool program_file_has_id(const struct program_file *file, const char *build_id);

/* False if the address, which a profile gives in `mapping`, is not in the file's code. */
bool program_file_elf_addr(const struct program_file *file, const struct mapping *mapping,
			   uint64_t address, uint64_t *elf_addr);

/* These two read symbols and unwind tables at their first call. The module is NULL if it is too
 * damaged. */
struct module *program_file_module(struct program_file *file);
bool program_file_function_start(struct program_file *file, uint64_t elf_addr, uint64_t *start);
