#include "daemon/collector/aggregate/label_set.h"

#include "common/memory.h"

static struct label_set *sets;

struct label_set *label_set_of(const char *text)
{
	const char *end = text;
	while (*end)
		end = next_string(next_string(end));
	size_t size = end - text;
	if (!size)
		return NULL;
	struct label_set *set;
	HASH_FIND(hh, sets, text, size, set);
	if (!set) {
		set = xcalloc(1, sizeof *set + size + 1);
		memcpy(set->text, text, size);
		HASH_ADD_KEYPTR(hh, sets, set->text, size, set);
	}
	label_set_hold(set);
	return set;
}

void label_set_hold(struct label_set *set)
{
	if (set)
		set->references++;
}

void label_set_release(struct label_set *set)
{
	if (!set || --set->references > 0)
		return;
	HASH_DEL(sets, set);
	free(set);
}
