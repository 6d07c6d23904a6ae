#include "analysis/waits/table.h"

#include "analysis/select/frames.h"
#include "analysis/select/ownership.h"
#include "common/cleanup.h"
#include "common/protocol/markers.h"
#include "formats/profile/address.h"
#include "formats/profile/copy.h"
#include "formats/profile/labels.h"
#include "formats/profile/wait_labels.h"

#include <string.h>

/* The two stacks of a sample. The first has no frames if the cause is unknown. */
struct sides {
	struct sample cause, waiter;
	bool is_inferred;
};

static struct sides sides_of(const struct profile *waits, const struct sample *sample)
{
	struct sides sides = { *sample, *sample, false };
	sides.cause.depth = 0;
	for (uint32_t level = 0; level < sample->depth; level++) {
		const char *name = frame_function(waits, sample->stack[level])->name;
		if (!is_waiter_marker(name))
			continue;
		sides.cause.depth = level;
		sides.waiter.stack += level + 1;
		sides.waiter.depth -= level + 1;
		sides.is_inferred = strcmp(name, MARKER_INFERRED_WAITER) == 0;
		break;
	}
	return sides;
}

/* It has no padding. */
struct identity {
	const char *kind;
	uint32_t line, is_for_work;
	const char *object;
};

struct tabler {
	const struct profile *waits;
	struct ranking lines;
	uint32_t *line_of; /* By location. */
	uint8_t *traits, *owners;
};

static const char *text_or_null(const struct sample *sample, const char *key)
{
	return *sample_label(sample, key) ? sample_label(sample, key) : NULL;
}

static struct identity identity_of(const struct tabler *tabler, const struct sample *sample)
{
	struct sample waiter = sides_of(tabler->waits, sample).waiter;
	return (struct identity){
		text_or_null(sample, LABEL_WAIT_KIND),
		waiter.depth ? tabler->line_of[waiter.stack[own_level(&waiter, tabler->traits,
								      tabler->owners)]]
			     : UINT32_MAX,
		*sample_label(sample, LABEL_WAIT_FOR) != '\0',
		text_or_null(sample, LABEL_WAIT_OBJECT),
	};
}

static int compare_rows(const void *left, const void *right)
{
	const struct wait_row *a = left, *b = right;
	return a->is_for_work - b->is_for_work
		       ?: row_compare(&a->place, &b->place, ORDER_BY_TOTAL)
		       ?: strcmp(a->kind, b->kind) ?: strcmp(a->object ?: "", b->object ?: "");
}

static void add_to_row(struct wait_row *row, const struct profile *waits,
		       const struct metric *metric, uint32_t index)
{
	const struct sample *sample = &waits->samples.items[index];
	struct sides sides = sides_of(waits, sample);
	row_add_sample(&row->place, metric, sample, true);
	row->unknown += sides.cause.depth ? 0 : sample->values[metric->type];
	row->inferred += sides.is_inferred ? sample->values[metric->type] : 0;
	ARRAY_PUSH(row->samples, index);
}

struct wait_table wait_table_create(const struct profile *waits, const struct metric *metric,
				    size_t most_objects)
{
	enum { PLACE_SIZE = offsetof(struct identity, object) };
	AUTO_FREE uint8_t *traits = frame_traits(waits), *owners = frame_owners(waits);
	struct tabler tabler = { waits, .traits = traits, .owners = owners };
	AUTO_FREE uint32_t *line_of = ranking_group_frames(&tabler.lines, waits, GROUP_BY_LINE);
	tabler.line_of = line_of;
	AUTO(key_set_free) struct key_set places = { 0 };
	AUTO(key_set_free) struct key_set objects = { 0 };
	AUTO(key_set_free) struct key_set rows = { 0 };
	AUTO_FREE struct identity *identities = xcalloc(waits->samples.count, sizeof *identities);
	AUTO_FREE size_t *object_counts = xcalloc(waits->samples.count, sizeof *object_counts);
	for (size_t i = 0; i < waits->samples.count; i++) {
		identities[i] = identity_of(&tabler, &waits->samples.items[i]);
		object_counts[key_set_add(&places, &identities[i], PLACE_SIZE).number] +=
			key_set_add(&objects, &identities[i], sizeof identities[i]).is_new;
	}
	struct wait_table table = { 0 };
	for (size_t i = 0; i < waits->samples.count; i++) {
		struct identity identity = identities[i];
		size_t count = object_counts[key_set_add(&places, &identity, PLACE_SIZE).number];
		if (identity.line == UINT32_MAX || !waits->samples.items[i].values[metric->type])
			continue;
		bool is_folded = count > most_objects;
		uint32_t number =
			key_set_add(&rows, &identity, is_folded ? PLACE_SIZE : sizeof identity)
				.number;
		if (number >= table.rows.count)
			ARRAY_PUSH(table.rows,
				   (struct wait_row){ .place = tabler.lines.rows.items[identity.line],
						      .kind = identity.kind ?: "",
						      .object = is_folded ? NULL : identity.object ?: "",
						      .objects = is_folded ? count : 1,
						      .is_for_work = identity.is_for_work });
		add_to_row(&table.rows.items[number], waits, metric, i);
	}
	ranking_free(&tabler.lines);
	if (table.rows.count)
		qsort(table.rows.items, table.rows.count, sizeof(struct wait_row), compare_rows);
	return table;
}

void wait_table_free(struct wait_table *table)
{
	ARRAY_FOREACH(row, table->rows)
		free(row->samples.items);
	free(table->rows.items);
}

static void copy_side(struct sample_copier *copier, const struct profile *waits,
		      const struct sample *side)
{
	for (uint32_t level = 0; level < side->depth; level++)
		ARRAY_PUSH(copier->stack,
			   profile_copy_location(copier->to, waits, side->stack[level]));
	if (side->depth)
		sample_copier_add(copier, side, side->values);
}

/* If all is shared, there is nothing better to show. */
static void drop_shared_root(struct sides *sides)
{
	uint32_t shared = 0, own = sides->cause.depth, other = sides->waiter.depth;
	while (shared < MIN(own, other) &&
	       sides->cause.stack[own - 1 - shared] == sides->waiter.stack[other - 1 - shared])
		shared++;
	sides->cause.depth -= shared < own && shared < other ? shared : 0;
}

struct profile *wait_row_causes(const struct profile *waits, const struct wait_row *row,
				bool only_differing)
{
	AUTO(sample_copier_free)
	struct sample_copier copier = { .to = profile_copy_outline(waits) };
	ARRAY_FOREACH(index, row->samples) {
		struct sides sides = sides_of(waits, &waits->samples.items[*index]);
		if (only_differing)
			drop_shared_root(&sides);
		copy_side(&copier, waits, &sides.cause);
	}
	return copier.to;
}

size_t wait_row_callers(const struct profile *waits, const struct metric *metric,
			const struct wait_row *row, const char **names, size_t most)
{
	const struct sample *samples = waits->samples.items,
			    *heaviest = &samples[*row->samples.items];
	ARRAY_FOREACH(index, row->samples)
		if (samples[*index].values[metric->type] > heaviest->values[metric->type])
			heaviest = &samples[*index];
	struct sample waiter = sides_of(waits, heaviest).waiter;
	AUTO_FREE uint8_t *traits = frame_traits(waits), *owners = frame_owners(waits);
	uint32_t own = own_level(&waiter, traits, owners);
	size_t count = 0;
	for (uint32_t level = own + 1;
	     level < depth_without_start_up(&waiter, traits) && count < most; level++) {
		uint32_t location = waiter.stack[level];
		if (!traits[location] && owners[location] >= owners[waiter.stack[own]])
			names[count++] = frame_function(waits, location)->name;
	}
	return count;
}

static bool is_at(const struct profile *profile, uint32_t index, const struct row *line)
{
	const struct location *location = &profile->locations.items[index];
	const struct function *function = frame_function(profile, index);
	return MAX(location->line, 0) == line->line &&
	       strcmp(function->name, line->function) == 0 &&
	       strcmp(function->file, line->file) == 0 &&
	       (line->line || location_offset(profile, location) == line->offset);
}

struct profile *waiters_of_line(const struct profile *waits, const struct row *line)
{
	AUTO_FREE bool *matches = xcalloc(waits->locations.count, sizeof *matches);
	for (size_t i = 0; i < waits->locations.count; i++)
		matches[i] = is_at(waits, i, line);
	AUTO(sample_copier_free)
	struct sample_copier copier = { .to = profile_copy_outline(waits) };
	ARRAY_FOREACH(sample, waits->samples) {
		uint32_t level = 0;
		while (level < sample->depth && !matches[sample->stack[level]])
			level++;
		if (level == sample->depth || *sample_label(sample, LABEL_WAIT_FOR))
			continue;
		struct sides sides = sides_of(waits, sample);
		if (level < sides.cause.depth)
			copy_side(&copier, waits, &sides.waiter);
	}
	return copier.to;
}
