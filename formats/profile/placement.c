#include "formats/profile/placement.h"

#include "common/cleanup.h"
#include "formats/profile/copy.h"
#include "formats/profile/heap.h"
#include "formats/profile/tracks.h"

#include <math.h>

struct kinship {
	const struct profile *profile;
	const uint32_t *track_of;
};

/* From the root. 0 for samples of two threads. */
static uint32_t shared_depth(const struct kinship *kinship, uint32_t left, uint32_t right)
{
	const struct sample *a = &kinship->profile->samples.items[left],
			    *b = &kinship->profile->samples.items[right];
	uint32_t level = 0, limit = MIN(a->depth, b->depth);
	if (kinship->track_of[left] != kinship->track_of[right])
		return 0;
	while (level < limit && a->stack[a->depth - 1 - level] == b->stack[b->depth - 1 - level])
		level++;
	return level;
}

static int compare_kin(const void *left, const void *right, void *context)
{
	const struct kinship *kinship = context;
	uint32_t i = *(const uint32_t *)left, j = *(const uint32_t *)right;
	if (kinship->track_of[i] != kinship->track_of[j])
		return kinship->track_of[i] < kinship->track_of[j] ? -1 : 1;
	const struct sample *a = &kinship->profile->samples.items[i],
			    *b = &kinship->profile->samples.items[j];
	uint32_t level = shared_depth(kinship, i, j);
	if (level == a->depth || level == b->depth)
		return (a->depth > b->depth) - (a->depth < b->depth) ?: (i > j) - (i < j);
	return a->stack[a->depth - 1 - level] < b->stack[b->depth - 1 - level] ? -1 : 1;
}

uint32_t *placement_guides(const struct profile *profile)
{
	size_t count = profile->samples.count, track_count;
	uint32_t *guides = xcalloc(count, sizeof *guides);
	AUTO_FREE uint32_t *order = xcalloc(count, sizeof *order);
	AUTO_FREE uint32_t *track_of = profile_tracks(profile, &track_count);
	for (size_t i = 0; i < count; i++) {
		guides[i] = NO_GUIDE;
		order[i] = i;
	}
	ARRAY_FOREACH(slice, profile->timeline->slices)
		guides[slice->sample] = slice->sample;
	struct kinship kinship = { profile, track_of };
	qsort_r(order, count, sizeof *order, compare_kin, &kinship);

	/* In that order, the most alike is the nearest on one side or the other. */
	for (int side = 0; side < 2; side++) {
		uint32_t nearest = NO_GUIDE;
		for (size_t i = 0; i < count; i++) {
			uint32_t sample = order[side ? count - 1 - i : i], *guide = &guides[sample];
			uint32_t known =
				*guide == NO_GUIDE ? 0 : shared_depth(&kinship, sample, *guide);
			if (*guide == sample)
				nearest = sample;
			else if (nearest != NO_GUIDE &&
				 shared_depth(&kinship, sample, nearest) > known)
				*guide = nearest;
		}
	}
	return guides;
}

/* For each sample, the share of it that comes before `time_ns`. The caller frees the list. */
static double *shares_before(const struct profile *profile, const uint32_t *guides, int64_t time_ns)
{
	const struct timeline *timeline = profile->timeline;
	size_t count = profile->samples.count;
	AUTO_FREE double *before = xcalloc(count, sizeof *before),
			 *all = xcalloc(count, sizeof *all);
	ARRAY_FOREACH(slice, timeline->slices) {
		all[slice->sample] += (double)interval_length(slice->when);
		before[slice->sample] +=
			(double)MAX(MIN(time_ns, slice->when.end_ns) - slice->when.start_ns, 0);
	}
	double *shares = xcalloc(count, sizeof *shares);
	for (size_t i = 0; i < count; i++) {
		struct interval extent = timeline_extent(timeline, i);
		if (guides[i] != i && (time_ns <= extent.start_ns || time_ns >= extent.end_ns))
			shares[i] = time_ns >= extent.end_ns;
		else if (guides[i] == NO_GUIDE)
			shares[i] = (double)(time_ns - extent.start_ns) /
				    (double)interval_length(extent);
		else
			shares[i] = before[guides[i]] / all[guides[i]];
	}
	return shares;
}

static int64_t part_of(int64_t value, double share)
{
	return share >= 1 ? value : llroundl((long double)value * share);
}

/* A long slice that is exact says nothing of how well the others are known. */
static double thinning_of(const struct timeline *timeline)
{
	double time = 0, spacings = 0;
	ARRAY_FOREACH(slice, timeline->slices) {
		double length = (double)interval_length(slice->when),
		       step = (double)timeline->step_ns;
		if (!(slice->flags & SLICE_COARSE) && length >= step)
			continue;
		time += length;
		spacings += length * (slice->flags & SLICE_COARSE ? fmin(length, step) : 0);
	}
	double thinning = time > 0 ? spacings / time / (double)timeline->period_ns : 0;
	return thinning > 1 ? thinning : 0;
}

static bool has_level(const struct sample *sample, const bool *is_level, size_t types)
{
	for (size_t type = 0; type < types; type++)
		if (is_level[type] && sample->values[type])
			return true;
	return false;
}

static struct profile *cut_copy(const struct profile *profile, struct interval stretch)
{
	size_t count = profile->samples.count, types = profile->types.count, kept_count = 0;
	AUTO_FREE uint32_t *guides = placement_guides(profile);
	AUTO_FREE double *from = shares_before(profile, guides, stretch.start_ns),
			 *to = shares_before(profile, guides, stretch.end_ns);
	/* A level is that at the recording's end, and has no parts. */
	AUTO_FREE bool *is_level = xcalloc(types, sizeof *is_level);
	for (size_t type = 0; type < types; type++)
		is_level[type] = is_heap_level(profile->types.items[type].name);
	AUTO_FREE uint32_t *kept = xcalloc(count, sizeof *kept);
	for (size_t i = 0; i < count; i++)
		if (to[i] > from[i] || has_level(&profile->samples.items[i], is_level, types))
			kept[kept_count++] = i;

	/* No frame is dropped, so no two of the samples become one. */
	struct profile *cut = profile_copy_samples(profile, kept, kept_count, NULL);
	for (size_t i = 0; i < kept_count; i++) {
		int64_t *values = cut->samples.items[i].values;
		for (size_t type = 0; type < types; type++)
			if (!is_level[type])
				values[type] = part_of(values[type], to[kept[i]]) -
					       part_of(values[type], from[kept[i]]);
	}
	AUTO_FREE uint32_t *copy_of = sample_map_create(count);
	for (size_t i = 0; i < kept_count; i++)
		copy_of[kept[i]] = i;
	cut->timeline = timeline_create(stretch, 0);
	profile_add_timeline(cut, profile, copy_of);
	cut->thinning = MAX(cut->thinning, thinning_of(cut->timeline));
	cut->start_unix_ns = profile->start_unix_ns ? stretch.start_ns : 0;
	cut->duration_ns = MIN(profile->duration_ns, interval_length(stretch));
	return cut;
}

void profile_cut(struct profile **profile, struct interval stretch)
{
	struct profile *whole = *profile;
	stretch = interval_overlap(stretch, whole->timeline->whole);
	if (interval_length(stretch) == interval_length(whole->timeline->whole))
		return;
	*profile = cut_copy(whole, stretch);
	profile_free(whole);
}

/* The slices of each sample, in order of time. */
struct slice_index {
	uint32_t *first, *slices; /* Sample `i` has those from first[i] up to first[i + 1]. */
};

static struct slice_index index_slices(const struct profile *profile)
{
	const slice_list *slices = &profile->timeline->slices;
	struct slice_index index = { xcalloc(profile->samples.count + 2, sizeof(uint32_t)),
				     xcalloc(slices->count, sizeof(uint32_t)) };
	ARRAY_FOREACH(slice, *slices)
		index.first[slice->sample + 2]++;
	for (size_t i = 2; i < profile->samples.count + 2; i++)
		index.first[i] += index.first[i - 1];
	for (size_t i = 0; i < slices->count; i++)
		index.slices[index.first[slices->items[i].sample + 1]++] = i;
	return index;
}

/* A sample that only follows its guide is mostly tiny, so it gets few pieces. */
static void add_pieces(piece_list *pieces, const struct timeline *timeline, struct piece whole,
		       const uint32_t *slices, size_t count, bool are_own)
{
	enum { MOST_BORROWED = 64 };
	size_t stride = are_own ? 1 : count / MOST_BORROWED + 1;
	double all = 0, so_far = 0;
	for (size_t i = 0; i < count; i += stride)
		all += (double)MAX(0, interval_length(interval_overlap(
					      timeline->slices.items[slices[i]].when, whole.when)));
	int64_t given = 0;
	for (size_t i = 0; i < count && all > 0; i += stride) {
		struct piece piece = whole;
		piece.when = interval_overlap(timeline->slices.items[slices[i]].when, whole.when);
		so_far += (double)MAX(0, interval_length(piece.when));
		piece.value = part_of(whole.value, so_far / all) - given;
		given += piece.value;
		if (piece.value)
			ARRAY_PUSH(*pieces, piece);
	}
	if (!given)
		ARRAY_PUSH(*pieces, whole);
}

static int compare_pieces(const void *left, const void *right)
{
	const struct piece *a = left, *b = right;
	return (a->track > b->track) - (a->track < b->track)
		       ?: (a->when.start_ns > b->when.start_ns) - (a->when.start_ns < b->when.start_ns)
		       ?: (a->value > b->value) - (a->value < b->value)
		       ?: (a->sample > b->sample) - (a->sample < b->sample);
}

piece_list placement_pieces(const struct profile *profile, size_t type)
{
	size_t track_count;
	AUTO_FREE uint32_t *guides = placement_guides(profile);
	AUTO_FREE uint32_t *track_of = profile_tracks(profile, &track_count);
	struct slice_index index = index_slices(profile);
	piece_list pieces = { 0 };
	for (size_t i = 0; i < profile->samples.count; i++) {
		struct piece whole = { timeline_extent(profile->timeline, i),
				       profile->samples.items[i].values[type], i, track_of[i] };
		uint32_t first = guides[i] == NO_GUIDE ? 0 : index.first[guides[i]],
			 end = guides[i] == NO_GUIDE ? 0 : index.first[guides[i] + 1];
		if (whole.value)
			add_pieces(&pieces, profile->timeline, whole, index.slices + first,
				   end - first, guides[i] == i);
	}
	free(index.first);
	free(index.slices);
	if (pieces.count)
		qsort(pieces.items, pieces.count, sizeof *pieces.items, compare_pieces);
	return pieces;
}
