/* unwind/rule.h: how to get from a frame to its caller, reduced to a few loads, and the pages
 * that hold the rules for a stretch of code. Part of the wire protocol; safe in signal context. */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* The frame's base (the CFA) is the caller's SP. The return address lies just below it. */
enum rule_kind {
	RULE_NO_TABLE,	  /* Only the frame pointer can help. */
	RULE_OFFSET,	  /* base register + offset */
	RULE_LOAD,	  /* *(base register + offset) + extra: a realigned stack. */
	RULE_PLT,	  /* As RULE_OFFSET, and 8 more from byte `extra` of each 16-byte stub. */
	RULE_IN_REGISTER, /* As RULE_OFFSET, but register `extra` holds the return address. */
	RULE_SIGNAL,	  /* SP points at a ucontext_t. */
	RULE_ROOT,	  /* There is no caller. */
	RULE_UNSUPPORTED,
};

enum { SLOT_UNCHANGED = INT16_MAX, SLOT_LOST = INT16_MIN };
enum {
	RULE_BP_FROM_BP = 1, /* That slot counts from BP, not the base. */
	RULE_BX_FROM_BP = 2,
	RULE_INFERRED = 4,     /* From the instructions, so what it finds must be checked. */
	RULE_SWITCHES = 8,     /* The caller may be on another stack... */
	RULE_MAY_BE_ROOT = 16, /* ...or there may be none. */
	RULE_MAY_SKIP = 32,    /* It leads to the caller's caller. */
};

/* Besides SP, outer frames are only ever based on BP, or on BX in the loader's resolver. */
struct rule {
	uint8_t kind, base, extra, flags;
	int32_t offset;
	int16_t bp_slot, bx_slot; /* Where the caller's values are saved. */
};

enum { RULE_PAGE_BYTES = 2048 };

struct rule_row {
	uint16_t start; /* Offset in the page. The row lasts until the next one. */
	uint16_t rule;
};

/* All the rules for RULE_PAGE_BYTES of aligned code. The distinct rules follow the rows, of
 * which the first starts at 0. */
struct rule_page {
	uint16_t row_count, rule_count;
	struct rule_row rows[];
};

static inline size_t rule_page_size(const struct rule_page *page)
{
	return sizeof *page + page->row_count * sizeof(struct rule_row) +
	       page->rule_count * sizeof(struct rule);
}

static inline const struct rule *rule_page_find(const struct rule_page *page, uint64_t elf_addr)
{
	const struct rule_row *row = page->rows;
	for (size_t left = page->row_count; left > 1; left -= left / 2)
		if (row[left / 2].start <= elf_addr % RULE_PAGE_BYTES)
			row += left / 2;
	return (const struct rule *)(page->rows + page->row_count) + row->rule;
}
