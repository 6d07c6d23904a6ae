/* symbolize/dwarf/debug_info.h: the frames at an address, worked out from a module's own files. */
#pragma once
#include "symbolize/dwarf/dwarf_index.h"
#include "symbolize/names/source_frame.h"

struct debug_info;

/* Takes over `program`, and finds the files that belong to it. The first lookup reads them. */
struct debug_info *debug_info_find(struct elf_file *program);
void debug_info_free(struct debug_info *info);

struct debug_files {
	const struct elf_file *program;
	const struct elf_file *dwarf;	   /* May be the program itself, or NULL. */
	const struct elf_file *supplement; /* Or NULL. */
};

struct debug_files debug_info_files(const struct debug_info *info);
/* Whether any of them has been written to since it was found. */
bool debug_info_has_changed(const struct debug_info *info);
/* Reads them now, after which they may change. False if they have already. */
bool debug_info_load(struct debug_info *info);
bool debug_info_has_only_exports(const struct debug_info *info);

/* Stores the real function first, then the calls inlined into it, and returns how many. The same
 * holds for every address before *until, which is beyond `elf_addr`. */
size_t debug_info_lookup(struct debug_info *info, uint64_t elf_addr,
			 struct source_frame frames[DWARF_INDEX_MAX_FRAMES], uint64_t *until);

/* As module_variable_at(). */
char *debug_info_variable_at(const struct debug_info *info, uint64_t elf_addr);

/* As module_problem(). */
const char *debug_info_problem(const struct debug_info *info);
/* Whether the answers so far had no problem, and came from debug_info_files() alone. */
bool debug_info_is_sound(const struct debug_info *info);
