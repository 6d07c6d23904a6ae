/* daemon/collector/code/binary.h: the code that samples point into: an ELF file, shared by all the
 * processes that load it, or one process's generated code. Each keeps its unwind rules and its
 * named frames. */
#pragma once
#include "common/address_map.h"
#include "common/hash_table.h"
#include "common/memory.h"
#include "common/protocol/wire.h"
#include "unwind/rule_cache.h"

struct source_name {
	char *function, *signature, *linkage_name, *file; /* NULL if unknown. */
	unsigned line, start_line;
};

/* One address that some stack holds. It lives as long as its binary. */
struct frame {
	uint64_t address; /* An ELF address; a run-time one in generated code. */
	struct binary *binary;
	bool named;			 /* Whether the symboliser has had its say. */
	ARRAY(struct source_name) names; /* Innermost inlined call first. */
};

enum binary_kind { BINARY_ELF, BINARY_GENERATED, BINARY_MARKER };

struct binary {
	enum binary_kind kind;
	uint64_t serial;
	char *path; /* A marker's name. */
	char build_id[2 * WIRE_MAX_BUILD_ID + 1];
	uint64_t start, end, bias, file_offset; /* Where it was first seen. */
	int fd;	       /* The ELF file or the JIT's map; -1 if there is none. */
	int root;      /* Where debug files and sources are sought first; see common/os/root.h. */
	char *problem; /* Why names may be missing, or NULL. */
	bool is_unreadable;	       /* The symboliser has given up on it. */
	ARRAY(struct frame *) unnamed; /* Frames that the symboliser has not been asked about. */

	/* Private. */
	size_t references;
	bool was_idle, is_listed;
	char *key;
	uint64_t file_state, unlinked_bytes;
	struct elf_image *file;
	struct rule_cache *rules;
	struct address_map frames;
	UT_hash_handle hh;
};

/* Where a module's file may be found besides its path. Each may be absent: 0 and -1. */
struct file_sources {
	int procfs_pid;
	int root; /* The process's; see common/os/root.h. */
	int memory_fd;
	int offered_fd; /* Stays the caller's. */
};

/* Each returns a reference. A file that is missing, or is not the one that was loaded, gives a
 * binary with a problem. */
struct binary *binary_for_module(const struct wire_module *module,
				 const struct file_sources *sources);
struct binary *binary_for_generated_code(void);

bool binary_is_at_hand(const struct wire_module *module); /* Whether its file has been found. */
uint64_t binaries_unlinked_bytes(void); /* The size of the files that only the collector keeps. */
int binaries_root_of(const char *path, const char *build_id);
void binary_hold(struct binary *binary);
void binary_release(struct binary *binary); /* Accepts NULL. */
/* Frees the binaries that have had no references since the sweep before. */
void binaries_sweep(void (*on_free)(const struct binary *binary));

struct frame *binary_frame(struct binary *binary, uint64_t address);
struct frame *marker_frame(const char *name); /* One of common/protocol/markers.h. */
struct rule_cache *binary_rules(struct binary *binary);
bool binary_read(struct binary *binary, uint64_t elf_addr, void *out, size_t size);

/* False if there is no file, or it has been overwritten since it was opened. */
bool binary_is_intact(struct binary *binary);
void binary_set_problem(struct binary *binary, const char *problem); /* The first one stays. */
/* Returns the next binary that has unnamed frames, and its reference; NULL if there is none. */
struct binary *binaries_take_unnamed(void);
size_t binaries_count_unnamed(void);
