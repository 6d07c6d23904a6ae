/* cover/plan/binary.h: a program or library, and where it gets breakpoints. Each file is read once,
 * however many processes load it. */
#pragma once
#include "cover/plan/findings.h"
#include "cover/plan/hooks.h"
#include "cover/plan/plan.h"

#include <sys/stat.h>

struct site {
	uint64_t elf_addr;
	uint32_t first_breakpoint;
	uint8_t original; /* The byte that the trap replaces. */
	bool was_reached;
};

struct code_segment {
	uint64_t file_offset, elf_addr, size;
};

struct file_version {
	uint64_t device, inode, seconds, nanoseconds;
};

struct cover_binary {
	struct file_version version;
	ARRAY(struct code_segment) segments;
	struct hooks hooks;
	struct plan plan;
	ARRAY(struct site) sites; /* By address. */
	ARRAY(uint32_t) reached;  /* Indexes of `sites`, in the order of time. */
	UT_hash_handle hh;
};

struct shelf {
	const struct scope *scope;
	struct findings *findings;
	struct cover_binary *binaries;
};

/* Returns the file that `source` opens; `path` is its name for patterns and people. NULL unless
 * it has this inode. One that cannot be used has no segments. */
struct cover_binary *shelf_find(struct shelf *shelf, const char *source, uint64_t inode,
				const char *path, enum module_role role);
void shelf_free(struct shelf *shelf);

/* The index of the first site at or after the address. */
size_t binary_site_from(const struct cover_binary *binary, uint64_t elf_addr);
void binary_reach(struct cover_binary *binary, size_t index);
/* False once all that the site would show is known, also from other sites. */
bool binary_needs(const struct cover_binary *binary, size_t index);
