#include "formats/pprof/timeline.h"

#include "common/cleanup.h"
#include "common/key_set.h"
#include "formats/pprof/arena.h"
#include "formats/pprof/pprof.pb-c.h"
#include "formats/profile/copy.h"
#include "formats/profile/limits.h"
#include "formats/profile/tracks.h"

#include <string.h>

enum {
	VERSION = 1,
	UNITS_PER_PERIOD = 2,
	NEW_CODES = 2,
	UNPACKED_MIB = 1024,
	HAS_WAKER = SLICE_STORED_FLAGS + 1, /* A flag of the file alone. */
};
#define LATEST_NS (INT64_MAX / 2) /* The year 2116. Sums of two times then fit. */

uint32_t timed_samples_digest(uint32_t digest, const int64_t *values, size_t count)
{
	for (size_t i = 0; i < count; i++)
		digest = (uint32_t)scramble(scramble(digest) + (uint64_t)values[i] + 1);
	return digest;
}

/* What a slice's code counts from; see pprof.proto. */
struct numbering {
	int64_t last, highest;
};

struct columns {
	ARRAY(int64_t) places, gaps, wakers, extent_starts;
	ARRAY(uint64_t) lengths, extent_lengths;
	ARRAY(uint32_t) codes, flags;
};

static void columns_free(struct columns *columns)
{
	free(columns->places.items);
	free(columns->gaps.items);
	free(columns->wakers.items);
	free(columns->extent_starts.items);
	free(columns->lengths.items);
	free(columns->extent_lengths.items);
	free(columns->codes.items);
	free(columns->flags.items);
}

static int64_t unit_of(const struct timeline *timeline)
{
	return MAX(timeline->period_ns / UNITS_PER_PERIOD, 1);
}

static int64_t in_units(const struct timeline *timeline, int64_t time_ns, int64_t rounding_ns)
{
	return (time_ns - timeline->whole.start_ns + rounding_ns) / unit_of(timeline);
}

/* False for one that rounding leaves nothing of. */
static bool round_slice(const struct timeline *timeline, const struct slice *slice, int64_t *start,
			int64_t *end)
{
	*start = in_units(timeline, slice->when.start_ns, unit_of(timeline) / 2);
	*end = in_units(timeline, slice->when.end_ns, unit_of(timeline) / 2);
	return *start < *end && *start * unit_of(timeline) < interval_length(timeline->whole);
}

/* Rings of the samples that have slices, one for each stack of each thread; NO_SAMPLE for the
 * others. The caller frees the list. */
static uint32_t *link_twins(const struct profile *profile)
{
	uint32_t *next = sample_map_create(profile->samples.count);
	size_t track_count;
	AUTO_FREE uint32_t *track_of = profile_tracks(profile, &track_count);
	AUTO_FREE uint32_t *firsts = xcalloc(profile->samples.count, sizeof *firsts);
	AUTO(key_set_free) struct key_set stacks = { 0 };
	int64_t start, end;
	ARRAY_FOREACH(slice, profile->timeline->slices) {
		uint32_t index = slice->sample;
		if (next[index] != NO_SAMPLE ||
		    !round_slice(profile->timeline, slice, &start, &end))
			continue;
		const struct sample *sample = &profile->samples.items[index];
		uint64_t hash = hash_bytes(track_of[index], sample->stack,
					   sample->depth * sizeof *sample->stack);
		struct key key = key_set_add(&stacks, &hash, sizeof hash);
		uint32_t first = firsts[key.number] = key.is_new ? index : firsts[key.number];
		next[index] = key.is_new ? index : next[first];
		next[first] = index;
	}
	return next;
}

/* A stack's time on a CPU and its wait for one follow each other, so they get numbers that do. */
static void number_twins(struct columns *columns, const uint32_t *next, uint32_t first,
			 uint32_t *numbers, int64_t *last)
{
	for (uint32_t sample = first; !numbers[sample]; sample = next[sample]) {
		ARRAY_PUSH(columns->places, sample - *last);
		numbers[sample] = columns->places.count;
		*last = sample;
	}
}

static uint32_t code_of(struct numbering *numbering, int64_t number)
{
	int64_t beyond = number - numbering->highest, step = number - numbering->last;
	*numbering = (struct numbering){ number, MAX(number, numbering->highest) };
	if (beyond >= 1 && beyond <= NEW_CODES)
		return beyond - 1;
	return NEW_CODES + (step < 0 ? -2 * step - 1 : 2 * step);
}

static void fill_columns(const struct profile *profile, struct columns *columns)
{
	const struct timeline *timeline = profile->timeline;
	int64_t start, end, last_end = 0, last_place = 0, last_start = 0, last_waker = 0;
	AUTO_FREE uint32_t *numbers = xcalloc(profile->samples.count, sizeof *numbers);
	AUTO_FREE uint32_t *next = link_twins(profile);
	struct numbering numbering = { 0 };
	ARRAY_FOREACH(slice, timeline->slices) {
		if (!round_slice(timeline, slice, &start, &end))
			continue;
		number_twins(columns, next, slice->sample, numbers, &last_place);
		ARRAY_PUSH(columns->codes, code_of(&numbering, numbers[slice->sample]));
		ARRAY_PUSH(columns->gaps, start - last_end);
		ARRAY_PUSH(columns->lengths, end - start);
		ARRAY_PUSH(columns->flags,
			   (slice->flags & SLICE_STORED_FLAGS) | (slice->waker ? HAS_WAKER : 0));
		if (slice->waker) {
			ARRAY_PUSH(columns->wakers, slice->waker - last_waker);
			last_waker = slice->waker;
		}
		last_end = end;
	}
	for (size_t i = 0; i < profile->samples.count; i++) {
		if (numbers[i])
			continue;
		struct interval extent = timeline_extent(timeline, i);
		start = in_units(timeline, extent.start_ns, 0);
		ARRAY_PUSH(columns->extent_starts, start - last_start);
		ARRAY_PUSH(columns->extent_lengths,
			   in_units(timeline, extent.end_ns, unit_of(timeline) - 1) - start);
		last_start = start;
	}
}

static Pprof__Lifetime encode_lifetime(const struct timeline *timeline,
				       const struct lifetime *lifetime)
{
	Pprof__Lifetime entry = PPROF__LIFETIME__INIT;
	entry.pid = lifetime->pid;
	entry.parent = lifetime->parent;
	entry.program = (char *)lifetime->program;
	entry.command = (char *)lifetime->command;
	entry.start_us = (lifetime->when.start_ns - timeline->whole.start_ns) / MICROSECOND_NS;
	entry.length_us = MAX(interval_length(lifetime->when) / MICROSECOND_NS, 1);
	return entry;
}

#define SET_COLUMN(message, columns, name) \
	((message).n_##name = (columns).name.count, (message).name = (columns).name.items)

struct bytes pprof_timeline_encode(const struct profile *profile)
{
	const struct timeline *timeline = profile->timeline;
	Pprof__Timeline message = PPROF__TIMELINE__INIT;
	message.version = VERSION;
	message.sample_count = profile->samples.count;
	ARRAY_FOREACH(sample, profile->samples)
		message.sample_digest = timed_samples_digest(message.sample_digest, sample->values,
							     profile->types.count);
	message.start_unix_ns = profile->start_unix_ns ? timeline->whole.start_ns : 0;
	message.length_ns = interval_length(timeline->whole);
	message.period_ns = timeline->period_ns;
	message.step_ns = timeline->step_ns;
	message.unit_ns = unit_of(timeline);
	message.thinning = profile->thinning;

	AUTO(columns_free) struct columns columns = { 0 };
	fill_columns(profile, &columns);
	SET_COLUMN(message, columns, places);
	SET_COLUMN(message, columns, codes);
	SET_COLUMN(message, columns, gaps);
	SET_COLUMN(message, columns, lengths);
	SET_COLUMN(message, columns, flags);
	SET_COLUMN(message, columns, wakers);
	SET_COLUMN(message, columns, extent_starts);
	SET_COLUMN(message, columns, extent_lengths);

	message.n_lifetimes = timeline->lifetimes.count;
	AUTO_FREE Pprof__Lifetime *entries = xcalloc(message.n_lifetimes, sizeof *entries);
	AUTO_FREE Pprof__Lifetime **pointers = xcalloc(message.n_lifetimes, sizeof *pointers);
	for (size_t i = 0; i < message.n_lifetimes; i++) {
		entries[i] = encode_lifetime(timeline, &timeline->lifetimes.items[i]);
		pointers[i] = &entries[i];
	}
	message.lifetimes = pointers;
	struct bytes packed = { .size = pprof__timeline__get_packed_size(&message) };
	packed.data = xcalloc(packed.size, 1);
	pprof__timeline__pack(&message, packed.data);
	return packed;
}

struct decoder {
	const Pprof__Timeline *message;
	const struct timed_samples *samples;
	struct profile *profile;
	bool *has_slices; /* By the samples' places in the file. */
};

static bool damaged(struct error *err)
{
	return error_set(err, "it is damaged");
}

/* Moves *start on by `gap`. False unless the interval then starts within the whole. */
static bool read_interval(const Pprof__Timeline *message, int64_t unit_ns, int64_t *start,
			  int64_t gap, uint64_t length, struct interval *out)
{
	int64_t last = (message->length_ns - 1) / unit_ns;
	if (__builtin_add_overflow(*start, gap, start) || *start < 0 || *start > last ||
	    length == 0 || length > (uint64_t)(last + 1 - *start))
		return false;
	out->start_ns = message->start_unix_ns + *start * unit_ns;
	out->end_ns = out->start_ns + (int64_t)length * unit_ns;
	return true;
}

static int64_t number_of(struct numbering *numbering, int64_t code)
{
	int64_t step = code - NEW_CODES;
	numbering->last = step < 0 ? numbering->highest + code + 1
				   : numbering->last + (step % 2 ? -(step + 1) / 2 : step / 2);
	numbering->highest = MAX(numbering->highest, numbering->last);
	return numbering->last;
}

/* The wakers that have been read. */
struct wakers {
	size_t count;
	int64_t last;
};

static bool read_waker(const Pprof__Timeline *message, struct wakers *wakers, struct slice *slice)
{
	if (wakers->count == message->n_wakers ||
	    __builtin_add_overflow(wakers->last, message->wakers[wakers->count++], &wakers->last) ||
	    (uint64_t)wakers->last >= WAKER_LIMIT)
		return false;
	slice->waker = wakers->last;
	return true;
}

static bool read_slices(const struct decoder *decoder)
{
	const Pprof__Timeline *message = decoder->message;
	size_t count = message->n_codes;
	if (message->n_gaps != count || message->n_lengths != count || message->n_flags != count)
		return false;
	AUTO_FREE uint32_t *places = xcalloc(message->n_places, sizeof *places);
	int64_t place = 0, start = 0;
	for (size_t i = 0; i < message->n_places; places[i++] = place)
		if (__builtin_add_overflow(place, message->places[i], &place) ||
		    (uint64_t)place >= message->sample_count)
			return false;
	struct numbering numbering = { 0 };
	struct wakers wakers = { 0 };
	for (size_t i = 0; i < count; start += (int64_t)message->lengths[i++]) {
		uint64_t index = number_of(&numbering, message->codes[i]) - 1;
		struct slice slice = { .flags = message->flags[i] & SLICE_STORED_FLAGS };
		if (index >= message->n_places ||
		    (message->flags[i] & HAS_WAKER && !read_waker(message, &wakers, &slice)) ||
		    !read_interval(message, message->unit_ns, &start, message->gaps[i],
				   message->lengths[i], &slice.when))
			return false;
		decoder->has_slices[places[index]] = true;
		slice.sample = decoder->samples->indices.items[places[index]];
		timeline_add_slice(decoder->profile->timeline, slice);
	}
	return true;
}

static bool read_extents(const struct decoder *decoder)
{
	const Pprof__Timeline *message = decoder->message;
	size_t used = 0, count = MIN(message->n_extent_starts, message->n_extent_lengths);
	int64_t start = 0;
	for (size_t place = 0; place < message->sample_count; place++) {
		struct interval extent;
		if (decoder->has_slices[place])
			continue;
		if (used == count ||
		    !read_interval(message, message->unit_ns, &start, message->extent_starts[used],
				   message->extent_lengths[used], &extent))
			return false;
		timeline_extend(decoder->profile->timeline, decoder->samples->indices.items[place],
				extent);
		used++;
	}
	return used == count;
}

static bool read_lifetimes(const struct decoder *decoder)
{
	struct profile *profile = decoder->profile;
	for (size_t i = 0; i < decoder->message->n_lifetimes; i++) {
		const Pprof__Lifetime *entry = decoder->message->lifetimes[i];
		struct lifetime lifetime = {
			entry->pid, entry->program, entry->command, { 0 }, entry->parent
		};
		if (!read_interval(decoder->message, MICROSECOND_NS, &(int64_t){ 0 },
				   entry->start_us, entry->length_us, &lifetime.when))
			return false;
		profile_add_lifetime(profile, lifetime);
	}
	return true;
}

static bool is_within(int64_t value, int64_t least, int64_t most)
{
	return value >= least && value <= most;
}

static bool read_facts(const Pprof__Timeline *message, struct profile *profile)
{
	if (!is_within(message->start_unix_ns, 0, LATEST_NS) ||
	    !message->start_unix_ns != !profile->start_unix_ns ||
	    !is_within(message->length_ns, 1, LATEST_NS - message->start_unix_ns) ||
	    !is_within(message->period_ns, 1, TIMELINE_LONGEST_PERIOD_NS) ||
	    !is_within(message->unit_ns, 1, message->period_ns) ||
	    !is_within(message->step_ns, 0, INT64_MAX) ||
	    !(message->thinning >= 0 && message->thinning <= (double)INT64_MAX))
		return false;
	profile->thinning = MAX(profile->thinning, message->thinning);
	struct timeline facts = {
		.origin_ns = message->start_unix_ns,
		.whole = { message->start_unix_ns, message->start_unix_ns + message->length_ns },
		.period_ns = message->period_ns,
		.step_ns = message->step_ns,
	};
	profile->timeline = profile->timeline ?: timeline_create(facts.whole, facts.period_ns);
	profile->timeline->whole = interval_hull(profile->timeline->whole, facts.whole);
	timeline_take_facts(profile->timeline, &facts);
	return true;
}

bool pprof_timeline_decode(struct bytes packed, const struct timed_samples *samples,
			   struct profile *profile, struct error *err)
{
	AUTO(arena_free) struct arena arena = { 0 };
	arena_init(&arena, UNPACKED_MIB * MIB);
	const Pprof__Timeline *message =
		pprof__timeline__unpack(&arena.allocator, packed.size, packed.data);
	if (!message || !message->version)
		return damaged(err);
	if (message->version > VERSION)
		return error_set(err, "a later version of Sleepy wrote it");
	if (message->sample_count != samples->indices.count ||
	    message->sample_digest != samples->digest)
		return error_set(err, "another tool has changed the samples");
	AUTO_FREE bool *has_slices = xcalloc(samples->indices.count, sizeof *has_slices);
	struct decoder decoder = { message, samples, profile, has_slices };
	if (!read_facts(message, profile) || !read_slices(&decoder) || !read_extents(&decoder) ||
	    !read_lifetimes(&decoder))
		return damaged(err);
	profile_bound_timeline(profile);
	return true;
}
