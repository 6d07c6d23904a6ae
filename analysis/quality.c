#include "analysis/quality.h"

#include "analysis/select/frames.h"
#include "analysis/select/ownership.h"
#include "common/cleanup.h"
#include "common/protocol/markers.h"

#include <math.h>
#include <string.h>

struct share {
	double part, whole;
};

static void share_add(struct share *share, int64_t value, uint32_t part, uint32_t whole)
{
	share->part += fabs((double)value) * part;
	share->whole += fabs((double)value) * whole;
}

static double share_percent(struct share share)
{
	return share.whole > 0 ? 100 * (share.part / share.whole) : NAN;
}

struct quality quality_compute(const struct profile *profile, const struct metric *metric)
{
	AUTO_FREE uint8_t *traits = frame_traits(profile);
	struct quality quality = { 0 };
	struct share whole_stacks = { 0 }, named_frames = { 0 };

	for (size_t i = 0; i < profile->samples.count; i++) {
		const struct sample *sample = &profile->samples.items[i];
		int64_t value = sample->values[metric->type];
		if (sample->depth == 0) {
			quality.empty += value;
			continue;
		}
		uint32_t real = 0, named = 0;
		bool is_whole = true;
		for (uint32_t level = 0; level < sample->depth; level++) {
			is_whole &= !(traits[sample->stack[level]] & FRAME_GAP);
			real += !(traits[sample->stack[level]] & FRAME_MARKER);
			named += !(traits[sample->stack[level]] & (FRAME_MARKER | FRAME_UNNAMED));
		}
		share_add(&named_frames, value, named, real);

		const char *root = frame_function(profile, sample->stack[sample->depth - 1])->name;
		if (strcmp(root, MARKER_LOST) == 0)
			quality.lost += value;
		else if (strcmp(root, MARKER_NOT_SAMPLED) == 0 || strcmp(root, MARKER_KERNEL) == 0)
			quality.not_sampled += value;
		else if (strcmp(root, MARKER_NOT_PROFILED) == 0)
			quality.not_profiled += value;
		else if (strcmp(root, MARKER_NO_STACK) == 0)
			quality.without_stack += value;
		else if (strcmp(root, MARKER_START_UP) != 0)
			share_add(&whole_stacks, value,
				  is_whole && strcmp(root, MARKER_TRUNCATED) != 0, 1);
	}

	/* Other profilers do not mark the stacks that they cut. */
	bool marks_cut_stacks =
		profile_comment(profile, "engine") || whole_stacks.part < whole_stacks.whole;
	quality.whole_stacks_percent = marks_cut_stacks ? share_percent(whole_stacks) : NAN;
	quality.named_frames_percent = share_percent(named_frames);
	return quality;
}

struct lineless quality_lineless(const struct profile *profile, const struct metric *metric)
{
	AUTO_FREE uint8_t *traits = frame_traits(profile), *owners = frame_owners(profile);
	AUTO_FREE int64_t *totals = xcalloc(profile->mappings.count, sizeof *totals);
	/* A static program built with -g has lines, though its libc has none. */
	AUTO_FREE bool *has_lines = xcalloc(profile->mappings.count, sizeof *has_lines);
	ARRAY_FOREACH(location, profile->locations)
		if (location->line > 0 && location->mapping != PROFILE_NO_MAPPING)
			has_lines[location->mapping] = true;
	struct lineless most = { 0 };
	ARRAY_FOREACH(sample, profile->samples) {
		uint32_t depth = depth_without_start_up(sample, traits);
		const uint32_t *best = NULL;
		for (const uint32_t *frame = sample->stack; frame < sample->stack + depth; frame++)
			if (!(traits[*frame] & FRAME_MARKER) &&
			    (!best || owners[*frame] > owners[*best]))
				best = frame;
		const struct location *location = best ? &profile->locations.items[*best] : NULL;
		/* No module, or one such as [vdso] that is not a file. */
		if (!location || strchr("[", *frame_module(profile, *best)) ||
		    has_lines[location->mapping])
			continue;
		int64_t total = totals[location->mapping] += sample->values[metric->type];
		if (total > most.total)
			most = (struct lineless){ frame_module(profile, *best), total,
						  owners[*best] == OWNER_USER };
	}
	return most;
}
