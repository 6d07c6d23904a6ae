/* unwind/cfi.h: asks libunwind what a function's unwind table says, as rules.
 * This is the only part that uses libunwind, and it never runs inside the profiled program. */
#pragma once
#include "common/elf/elf_image.h"
#include "unwind/rule.h"

/* ELF addresses of a function and of its table in .eh_frame, both within 2 GB of `base`. */
struct frame_entry {
	uint64_t base, table, function;
	/* Unless this is NULL, the table is not in the file, but so far into these bytes. */
	const uint8_t *bytes;
	size_t size;
};

typedef void row_receiver(void *context, uint64_t start, uint64_t end, const struct rule *rule);

/* Hands over, in order, those of the function's rows that reach into the range from `start` to
 * `end`. Stops early where the table is damaged. */
void cfi_read_function(struct elf_image *file, const struct frame_entry *entry, uint64_t start,
		       uint64_t end, row_receiver *receive, void *context);

/* The address after the function's last byte, or 0 if its table is damaged. */
uint64_t cfi_read_function_end(struct elf_image *file, const struct frame_entry *entry);

/* Whether this libunwind lays out a known row as we expect. Only then are rows looked into, to stop
 * damaged ones; otherwise that is left to its own checks. */
bool cfi_knows_row_layout(void);
