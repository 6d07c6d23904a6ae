/* symbolize/elf/range_table.h: finds the address ranges that cover an address. They may overlap. */
#pragma once
#include "common/memory.h"

struct range {
	uint64_t start, end;
	size_t value;	/* The owner's, usually an index. */
	uint64_t reach; /* The highest end so far in sorted order: tells a search when to stop. */
};

/* Starts zeroed. Add, then sort, then search. */
struct range_table {
	ARRAY(struct range) ranges;
};

/* Empty and reversed ranges are left out. */
void range_table_add(struct range_table *table, uint64_t start, uint64_t end, size_t value);
void range_table_sort(struct range_table *table);
void range_table_free(struct range_table *table);

/* The covering range that starts last and, among those, has the highest value; or NULL. */
const struct range *range_table_find(const struct range_table *table, uint64_t address);
/* The same, and lowers *until to where that may cease to be the answer. */
const struct range *range_table_find_until(const struct range_table *table, uint64_t address,
					   uint64_t *until);
/* The next covering range in that order, or NULL. */
const struct range *range_table_next(const struct range_table *table, uint64_t address,
				     const struct range *previous);
