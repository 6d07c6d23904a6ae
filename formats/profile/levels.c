#include "formats/profile/levels.h"

#include "formats/profile/heap.h"

#include <stdlib.h>

/* One window's values of one type. */
struct contribution {
	const char *service; /* A string of the merged profile. */
	enum heap_type type;
	double start_ns, length_ns, total;
	ARRAY(struct part {
		uint32_t sample;
		int64_t value;
	})
	parts;
};

static bool holds_middle_of(const struct contribution *a, const struct contribution *b)
{
	double middle_ns = b->start_ns + b->length_ns / 2;
	return middle_ns > a->start_ns && middle_ns < a->start_ns + a->length_ns;
}

static bool are_rivals(const struct contribution *a, const struct contribution *b)
{
	return a->service == b->service && a->type == b->type && !holds_middle_of(a, b) &&
	       !holds_middle_of(b, a);
}

static void take_out(struct profile *into, size_t type, struct contribution *contribution)
{
	ARRAY_FOREACH(part, contribution->parts)
		into->samples.items[part->sample].values[type] -= part->value;
	free(contribution->parts.items);
}

static void settle(struct level_ledger *ledger, struct profile *into, size_t type,
		   struct contribution own)
{
	double rivals_total = 0;
	bool is_last = true;
	ARRAY_FOREACH(other, ledger->contributions) {
		rivals_total += are_rivals(other, &own) ? other->total : 0;
		is_last &= !are_rivals(other, &own) || other->start_ns <= own.start_ns;
	}
	if (own.type == HEAP_PEAK_SPACE ? own.total < rivals_total : !is_last) {
		take_out(into, type, &own);
		return;
	}
	size_t kept = 0;
	ARRAY_FOREACH(other, ledger->contributions) {
		if (are_rivals(other, &own))
			take_out(into, type, other);
		else
			ledger->contributions.items[kept++] = *other;
	}
	ledger->contributions.count = kept;
	ARRAY_PUSH(ledger->contributions, own);
}

void level_ledger_settle(struct level_ledger *ledger, struct profile *into,
			 const struct profile *from, const uint32_t *sample_of)
{
	const char *service = profile_comment(from, "service");
	for (enum heap_type level = HEAP_FIRST_LEVEL; service && level < HEAP_TYPES; level++) {
		size_t type, from_type;
		if (!profile_find_type(into, heap_types[level].name, &type) ||
		    !profile_find_type(from, heap_types[level].name, &from_type))
			continue;
		struct contribution own = {
			profile_string(into, service), level, (double)from->start_unix_ns,
			(double)from->duration_ns,     0,     { 0 }
		};
		for (uint32_t i = 0; i < from->samples.count; i++) {
			int64_t value = from->samples.items[i].values[from_type];
			own.total += (double)value;
			if (value)
				ARRAY_PUSH(own.parts,
					   (struct part){ sample_of ? sample_of[i] : i, value });
		}
		settle(ledger, into, type, own);
	}
}

void level_ledger_free(struct level_ledger *ledger)
{
	ARRAY_FOREACH(contribution, ledger->contributions)
		free(contribution->parts.items);
	free(ledger->contributions.items);
}
