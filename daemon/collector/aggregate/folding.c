#include "daemon/collector/aggregate/folding.h"

#include "common/cleanup.h"
#include "common/key_set.h"
#include "common/protocol/markers.h"

#include <stdio.h>

enum { MAX_LABEL_VALUES = 10000, MAX_SETS = 30000, MAX_ROWS = 400000 };
#define ALL_FOLDED "labels\0" MARKER_OTHER "\0"

static bool limits_labels;
static struct key_set keys, pairs, sets;
static ARRAY(size_t) value_counts; /* For each key. */

void folding_limit_labels(void)
{
	limits_labels = true;
}

static void warn(struct recording *recording, char *text)
{
	recording_comment(recording, "warning", text);
	free(text);
}

/* The first values stay apart, so a label with few is untouched by one with many. */
static const char *value_to_keep(const char *key, struct recording *recording)
{
	const char *value = next_string(key);
	size_t size = next_string(value) - key;
	uint32_t number;
	if (!limits_labels || key_set_find(&pairs, key, size, &number))
		return value;
	if (sets.count >= MAX_SETS)
		return MARKER_OTHER;
	number = key_set_add(&keys, key, strlen(key)).number;
	if (number == value_counts.count)
		ARRAY_PUSH(value_counts, 0);
	if (value_counts.items[number] == MAX_LABEL_VALUES)
		warn(recording,
		     xasprintf("the label %s has more than %d values; the later ones are "
			       "counted as " MARKER_OTHER,
			       key, MAX_LABEL_VALUES));
	if (value_counts.items[number]++ >= MAX_LABEL_VALUES)
		return MARKER_OTHER;
	key_set_add(&pairs, key, size);
	return value;
}

struct label_set *folding_label_set(const char *text, struct recording *recording)
{
	char kept[3 * WIRE_LABEL_BYTES], *end = kept; /* Each pair may grow from 4 bytes to 10. */
	for (const char *key = text; *key; key = next_string(next_string(key)))
		end = stpcpy(stpcpy(end, key) + 1, value_to_keep(key, recording)) + 1;
	*end = '\0';
	uint32_t known;
	if (!limits_labels || key_set_find(&sets, kept, end - kept, &known))
		return label_set_of(kept);
	if (sets.count < MAX_SETS) {
		key_set_add(&sets, kept, end - kept);
		return label_set_of(kept);
	}
	warn(recording,
	     xasprintf("there are more than %d sets of labels; the later ones are counted "
		       "as labels=" MARKER_OTHER,
		       MAX_SETS));
	return label_set_of(ALL_FOLDED);
}

struct shared_origin {
	struct origin *origin;
	UT_hash_handle hh;
};

/* One for each program, for good. */
static struct origin *origin_for_all(const struct origin *one)
{
	static struct shared_origin *origins;
	struct shared_origin *shared;
	HASH_FIND_STR(origins, one->program, shared);
	if (!shared) {
		shared = xcalloc(1, sizeof *shared);
		shared->origin = origin_create(0, one->program, one->labels);
		HASH_ADD_KEYPTR(hh, origins, shared->origin->program, strlen(one->program), shared);
	}
	return shared->origin;
}

static void add_folded(struct row **rows, const struct row *row)
{
	struct row_key key = { .stack = row->key.stack,
			       .labels = row->key.labels ? label_set_of(ALL_FOLDED) : NULL,
			       .origin = origin_for_all(row->key.origin),
			       .kind = row->key.kind,
			       .state = row->key.state,
			       .thread = MARKER_OTHER };
	rows_add(rows, &key, row->values, row->extent);
	label_set_release(key.labels);
}

/* Its levels will be set again. */
static bool holds_memory(const struct row *row)
{
	return row->key.kind == SAMPLE_HEAP &&
	       (row->values.of[HEAP_INUSE_OBJECTS] || row->values.of[HEAP_PEAK_SPACE]);
}

/* The rows of a single sample go first: those of a thread or a label that lasts have more. */
bool folding_bound_rows(struct recording *recording)
{
	static size_t limit = MAX_ROWS;
	if (HASH_COUNT(recording->rows) < limit)
		return false;
	for (int64_t most = 1; most < INT32_MAX && HASH_COUNT(recording->rows) > limit / 2;
	     most *= 4) {
		struct row *folded = NULL, *row, *next;
		HASH_ITER(hh, recording->rows, row, next) {
			if (row->values.of[VALUE_COUNT] > most || row->key.kind == SAMPLE_CALLS ||
			    !row->key.tid || holds_memory(row))
				continue;
			add_folded(&folded, row);
			row_timeline_forget(&recording->timeline, row);
			rows_remove(&recording->rows, row);
		}
		for (row = folded; row; row = row->hh.next)
			rows_add(&recording->rows, &row->key, row->values, row->extent);
		rows_free(&folded);
	}
	limit = MAX(limit,
		    2 * (size_t)HASH_COUNT(recording->rows)); /* The stacks may be that many. */
	recording_comment(recording, "warning",
			  "there were too many threads, processes and labels to keep apart; those "
			  "with the fewest samples are counted as the thread " MARKER_OTHER);
	return true;
}
