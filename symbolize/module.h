/* symbolize/module.h: one ELF file and its debug information.
 * Use a module from one thread at a time: lookups fill its caches. Opening and looking up may
 * block, on the network too when the user has set up debuginfod. */
#pragma once
#include "common/error.h"
#include "symbolize/names/source_frame.h"

#include <stddef.h>
#include <stdint.h>

struct module;

/* Reads the ELF file at `fd`, which stays the caller's. `path` is where the file is or was: it
 * only guides the search for detached debug files. The file may also be an image of the loaded
 * segments alone, at their file offsets and with no section headers.
 * On success the caller owns *out. A stripped file is not a failure. */
MUST_CHECK bool module_open(int fd, const char *path, struct module **out, struct error *err);
/* The same for a `path` that counts from `root` (common/os/root.h), which must outlive the module.
 */
MUST_CHECK bool module_open_in(int root, int fd, const char *path, struct module **out,
			       struct error *err);
void module_close(struct module *module); /* Accepts NULL. */

/* Stores the frames at `elf_addr`, innermost inlined call first, the real function last. Returns
 * how many were stored: 0 where nothing is known, at most `capacity` (the outermost are kept). */
size_t module_lookup(struct module *module, uint64_t elf_addr, struct source_frame *frames,
		     size_t capacity);

/* The name of the variable at `elf_addr`, for the caller to free; or NULL. */
char *module_variable_at(const struct module *module, uint64_t elf_addr);

/* Whether it is stripped and has no debug file. Unlike a lookup, this reads next to nothing. */
bool module_has_only_exports(const struct module *module);

/* For when there is nothing else to do: takes a few milliseconds to add to the user's cache on
 * disk, from which later lookups in this build are answered. Call it until it returns false, and
 * again after more lookups. Accepts NULL. */
bool module_fill_cache(struct module *module);

/* One line on debug information that lookups so far found damaged, mismatched or unreadable, or
 * NULL. Merely having none is no problem. */
const char *module_problem(const struct module *module);
