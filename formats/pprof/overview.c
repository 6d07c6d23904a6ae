#include "formats/pprof/overview.h"

#include "common/cleanup.h"
#include "common/key_set.h"
#include "formats/input/gzip.h"
#include "formats/pprof/fields.h"
#include "formats/pprof/pprof.pb-c.h"
#include "formats/profile/labels.h"

#include <stdio.h>
#include <string.h>

static int most_first(const void *left, const void *right)
{
	const struct state_time *a = left, *b = right;
	return (a->time_ns < b->time_ns) - (a->time_ns > b->time_ns) ?: strcmp(a->name, b->name);
}

struct overview overview_of(const struct profile *profile)
{
	struct overview overview = { .duration_ns = profile->duration_ns };
	size_t type;
	if (!profile_find_type(profile, "wall", &type) ||
	    unit_nanoseconds(profile->types.items[type].unit) != 1)
		return overview;
	AUTO(key_set_free) struct key_set names = { 0 };
	ARRAY(struct state_time) states = { 0 };
	ARRAY_FOREACH(sample, profile->samples) {
		struct state_time state = { 0 };
		snprintf(state.name, sizeof state.name, "%s",
			 *sample_label(sample, "state") ? sample_label(sample, "state")
							: "running");
		size_t number = key_set_add(&names, state.name, sizeof state.name).number;
		if (number >= states.count)
			ARRAY_PUSH(states, state);
		states.items[number].time_ns += MAX(sample->values[type], 0);
	}
	if (states.count)
		qsort(states.items, states.count, sizeof *states.items, most_first);
	/* Time on a CPU, or waiting for one, is always wanted. */
	for (size_t i = 0; i < states.count && overview.count < OVERVIEW_STATES; i++)
		if (i < OVERVIEW_STATES - 2 || strcmp(states.items[i].name, "running") == 0 ||
		    strcmp(states.items[i].name, "runnable") == 0)
			overview.states[overview.count++] = states.items[i];
	free(states.items);
	return overview;
}

struct bytes overview_encode(const struct overview *overview)
{
	char *names[OVERVIEW_STATES];
	int64_t times_ns[OVERVIEW_STATES];
	for (size_t i = 0; i < overview->count; i++) {
		names[i] = (char *)overview->states[i].name;
		times_ns[i] = overview->states[i].time_ns;
	}
	Pprof__Overview entry = PPROF__OVERVIEW__INIT;
	entry.duration_ns = overview->duration_ns;
	entry.n_states = entry.n_times_ns = overview->count;
	entry.states = names;
	entry.times_ns = times_ns;
	Pprof__Additions part = PPROF__ADDITIONS__INIT;
	part.overview = &entry;
	struct bytes packed = { .size = pprof__additions__get_packed_size(&part) };
	packed.data = xcalloc(packed.size, 1);
	pprof__additions__pack(&part, packed.data);
	return packed;
}

static bool take_first_field(void *context, const struct pprof_field *field, struct error *err)
{
	(void)err;
	struct overview *out = context;
	Pprof__Overview *entry =
		field->number == PPROF_FIELD_OVERVIEW
			? pprof__overview__unpack(NULL, field->payload.size, field->payload.data)
			: NULL;
	if (!entry)
		return false;
	out->duration_ns = entry->duration_ns;
	out->count = MIN(MIN(entry->n_states, entry->n_times_ns), OVERVIEW_STATES);
	for (size_t i = 0; i < out->count; i++) {
		snprintf(out->states[i].name, sizeof out->states[i].name, "%s", entry->states[i]);
		out->states[i].time_ns = MAX(entry->times_ns[i], 0);
	}
	pprof__overview__free_unpacked(entry, NULL);
	return false;
}

bool overview_peek(struct bytes head, struct overview *out)
{
	uint8_t plain[1024];
	struct error ignored;
	*out = (struct overview){ 0 };
	struct bytes start = { plain, gzip_unpack_start(head, plain, sizeof plain) };
	return !pprof_visit_fields(start, take_first_field, out, &ignored) && out->duration_ns > 0;
}
