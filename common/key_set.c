#include "common/key_set.h"

#include <uthash.h>

struct key_entry {
	UT_hash_handle hh;
	uint32_t number;
	uint64_t bytes[];
};

struct key key_set_add(struct key_set *set, const void *bytes, size_t size)
{
	unsigned hash;
	HASH_VALUE(bytes, size, hash);
	struct key_entry *entry;
	HASH_FIND_BYHASHVALUE(hh, set->entries, bytes, size, hash, entry);
	if (entry)
		return (struct key){ entry->bytes, entry->number, false };

	entry = xcalloc(1, sizeof *entry + size);
	entry->number = HASH_COUNT(set->entries);
	memcpy(entry->bytes, bytes, size);
	HASH_ADD_KEYPTR_BYHASHVALUE(hh, set->entries, entry->bytes, size, hash, entry);
	return (struct key){ entry->bytes, entry->number, true };
}

bool key_set_find(const struct key_set *set, const void *bytes, size_t size, uint32_t *number)
{
	struct key_entry *entry;
	HASH_FIND(hh, set->entries, bytes, size, entry);
	if (entry)
		*number = entry->number;
	return entry != NULL;
}

void key_set_free(struct key_set *set)
{
	struct key_entry *entry = set->entries;
	HASH_CLEAR(hh, set->entries);
	while (entry) {
		struct key_entry *next = entry->hh.next;
		free(entry);
		entry = next;
	}
}
