/* daemon/collector/code/binary.h: the code that samples point into: an ELF file, shared by all the
 * processes that load it, or one process's generated code. Each keeps its unwind rules and its
 * named frames. */
#pragma once
#include "common/address_map.h"
#include "common/file.h"
#include "common/hash_table.h"
#include "common/memory.h"
#include "common/protocol/script.h"
#include "common/protocol/wire.h"
#include "daemon/collector/code/frame.h"
#include "daemon/collector/code/module_file.h"
#include "symbolize/jit/jit_file.h"
#include "unwind/rule_cache.h"

struct binary {
	uint64_t serial;
	char *path;
	char build_id[2 * WIRE_MAX_BUILD_ID + 1];
	bool is_generated;
	bool is_unreadable;			/* The symbolizer has given up on it. */
	uint64_t start, end, bias, file_offset; /* Where it was first seen. */
	int fd;	       /* The ELF file or the JIT's map; -1 if there is none. */
	int root;      /* Where debug files and sources are sought first; see common/os/root.h. */
	char *problem; /* Why names may be missing, or NULL. */
	ARRAY(struct frame *) unnamed; /* Frames that the symbolizer has not been asked about. */

	/* Kept by generated.c. */
	struct jit_map *jit_map;
	struct jit_position jit_position;

	/* Kept by whole_rules.c. */
	struct bytes whole_rules;
	size_t misses;
	int64_t usual_ticks; /* In a process that has it as its program; 0 if unknown. */
	bool has_sought_rules, has_learned_rules;

	/* Kept by scripts.c. */
	bool was_searched;
	struct interpreter interpreter;
	char *interpreter_problem;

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

/* Each returns a reference. A file that is missing, or is not the one that was loaded, gives a
 * binary with a problem. */
struct binary *binary_for_module(const struct wire_module *module,
				 const struct file_sources *sources);
struct binary *binary_for_generated_code(void);

bool binary_is_at_hand(const struct wire_module *module); /* Whether its file has been found. */
int binaries_root_of(const char *path, const char *build_id);
void binary_hold(struct binary *binary); /* Accepts NULL, as does the next. */
void binary_release(struct binary *binary);
/* Frees the binaries that have had no references since the sweep before. */
void binaries_sweep(void (*on_free)(const struct binary *binary));

struct frame *binary_frame(struct binary *binary, uint64_t address);
/* The frame with that key, which is the caller's to choose, or NULL; and a new one without names.
 */
struct frame *binary_find_frame(const struct binary *binary, uint64_t key);
struct frame *binary_add_frame(struct binary *binary, uint64_t key, enum frame_kind kind,
			       uint64_t address);
struct frame *binary_variable(struct binary *binary,
			      uint64_t elf_addr); /* NULL outside its data. */
struct frame *binary_import_frame(struct binary *binary, uint64_t address, const char *symbol);
struct rule_cache *binary_rules(struct binary *binary);
bool binary_read(struct binary *binary, uint64_t elf_addr, void *out, size_t size);

/* False if there is no file, or it has been overwritten since it was opened. */
bool binary_is_intact(struct binary *binary);
void binary_set_problem(struct binary *binary, const char *problem); /* The first one stays. */
/* Returns the next binary that has unnamed frames, and its reference; NULL if there is none. */
struct binary *binaries_take_unnamed(void);
size_t binaries_count_unnamed(void);
