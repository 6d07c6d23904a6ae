#include "unwind/rule_table.h"

#include "common/numbers.h"
#include "common/tick_path.h"

#include <stdatomic.h>
#include <string.h>

/* A slot is 43 bits of the page's hash above the page's place in the table, in words. */
enum {
	PLACE_BITS = 21,
	WORD = 4,
	MAX_QUERIES = 24,
	PAGES_AT = RULE_TABLE_SLOTS * sizeof(uint64_t)
};
_Static_assert(RULE_TABLE_SIZE / WORD <= 1 << PLACE_BITS, "a place must fit in its slot");

static uint64_t key_of(uint64_t identity, uint64_t elf_addr)
{
	return scramble(identity + elf_addr / RULE_PAGE_BYTES);
}

/* The page's slot, or the empty one where it belongs, or NULL. *value is what the slot held. A
 * module's pages lie side by side, so that a small program touches little of the table. */
ON_TICK_PATH static _Atomic uint64_t *find_slot(const struct rule_table *table, uint64_t identity,
						uint64_t elf_addr, uint64_t *value)
{
	_Atomic uint64_t *slots = table->memory;
	uint64_t key = key_of(identity, elf_addr), first = identity + elf_addr / RULE_PAGE_BYTES;
	for (unsigned query = 0; query < MAX_QUERIES; query++) {
		_Atomic uint64_t *slot = &slots[(first + query * (key | 1)) % RULE_TABLE_SLOTS];
		*value = atomic_load_explicit(slot, memory_order_acquire);
		if (*value == 0 || (*value ^ key) >> PLACE_BITS == 0)
			return slot;
	}
	return NULL;
}

ON_TICK_PATH const struct rule *rule_table_find(const struct rule_table *table, uint64_t identity,
						uint64_t elf_addr)
{
	uint64_t value;
	if (!find_slot(table, identity, elf_addr, &value) || value == 0)
		return NULL;
	size_t place = (value & ((1 << PLACE_BITS) - 1)) * WORD;
	return rule_page_find((const void *)((const char *)table->memory + place), elf_addr);
}

void rule_table_add(struct rule_table *table, uint64_t identity, uint64_t elf_addr,
		    const struct rule_page *page)
{
	uint64_t key = key_of(identity, elf_addr), value;
	_Atomic uint64_t *slot = find_slot(table, identity, elf_addr, &value);
	size_t place = PAGES_AT + table->used, size = rule_page_size(page);
	if (!slot || value != 0 || place + size > table->size)
		return;
	memcpy((char *)table->memory + place, page, size);
	table->used += size;
	atomic_store_explicit(slot, key >> PLACE_BITS << PLACE_BITS | place / WORD,
			      memory_order_release);
}
