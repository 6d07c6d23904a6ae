/* common/elf/go_table.h: the table of functions that every Go program carries, stripped or not
 * (.gopclntab), from Go 1.18 on. Addresses are ELF ones. Nothing in it is trusted. */
#pragma once
#include "common/elf/elf_image.h"

struct go_table;

/* NULL if the file has none that can be read. `file` is borrowed until go_table_close(). */
struct go_table *go_table_open(struct elf_image *file);
void go_table_close(struct go_table *table); /* Accepts NULL. */

enum { GO_IS_ROOT = 1, GO_WRITES_SP = 2 };
enum { GO_LONGEST_TEXT = 1024, GO_MOST_INLINED = 32 };

struct go_function {
	uint64_t start, end;
	unsigned flags;
	uint64_t record; /* Private. */
};

bool go_table_find(const struct go_table *table, uint64_t elf_addr, struct go_function *out);
bool go_function_name(const struct go_table *table, const struct go_function *function,
		      char out[GO_LONGEST_TEXT]);

/* A value that holds from `start` to `end`. */
struct go_run {
	uint64_t start, end;
	int32_t value;
	uint64_t next, first; /* Private. */
};

/* Of how far SP lies below the return address. Call go_run_advance() for the first. */
struct go_run go_frame_sizes(const struct go_table *table, const struct go_function *function);
bool go_run_advance(const struct go_table *table, struct go_run *run);

struct go_frame {
	char name[GO_LONGEST_TEXT], file[GO_LONGEST_TEXT]; /* The second may be empty. */
	unsigned line, start_line;			   /* 0 if unknown. */
};

/* The innermost inlined call first. Returns how many there are, at most GO_MOST_INLINED. */
size_t go_table_frames(const struct go_table *table, uint64_t elf_addr, struct go_frame *out);
