/* formats/profile/slices.h: keeps a list of slices in order and in bounds. The collector's samples
 * are rows, so this knows samples only by their numbers. */
#pragma once
#include "formats/profile/timeline.h"

struct sample_source {
	const void *context;
	const uint32_t *track_of; /* By sample. A track is a thread. */
	size_t track_count;
	/* Counted from the root. Any number that tells frames apart, and 0 past the leaf. */
	uint64_t (*frame_at)(const void *context, uint32_t sample, uint32_t level);
	int64_t period_ns;
};

/* Sorts by track and then by time, and joins the slices that are one. */
void slices_tidy(slice_list *slices, const struct sample_source *source);

/* Tidies, and then doubles *step_ns until there are at most `most`. Neighbours within one step
 * become one slice, whose sample is drawn from theirs by length, so no share is biased. Longer
 * slices stay as they are, and the stalls that a step would swallow keep their ends. A thread that
 * lives less than a step loses its slices. */
void slices_coarsen(slice_list *slices, const struct sample_source *source, size_t most,
		    int64_t *step_ns);
