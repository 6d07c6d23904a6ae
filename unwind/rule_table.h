/* unwind/rule_table.h: the rule pages that the collector has given to one process.
 *
 * Pages are filed under their module's identity, not its address, so an unloaded library's rules
 * can never apply to the one that takes its place. One writer adds; readers take no lock. Zeroed
 * memory is an empty table. Part of the wire protocol; safe in signal context. */
#pragma once
#include "unwind/rule.h"

#include <stdbool.h>

enum { RULE_TABLE_SLOTS = 32768, RULE_TABLE_SIZE = 8 << 20, SMALL_RULE_TABLE_SIZE = 2 << 20 };

/* One side's private view. */
struct rule_table {
	void *memory;
	uint32_t size; /* One of those two. */
	uint32_t used; /* The writer's own count, which a reader cannot spoil. */
};

/* NULL if the page that holds `elf_addr` has not been added. */
const struct rule *rule_table_find(const struct rule_table *table, uint64_t identity,
				   uint64_t elf_addr);

/* Where the next page will lie. */
static inline char *rule_table_end(const struct rule_table *table)
{
	return (char *)table->memory + RULE_TABLE_SLOTS * sizeof(uint64_t) + table->used;
}

/* Does nothing if the page is there already, or the table is full. */
void rule_table_add(struct rule_table *table, uint64_t identity, uint64_t elf_addr,
		    const struct rule_page *page);
