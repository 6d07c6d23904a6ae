/* formats/profile/memory_chart.h: the size of the heap over time, and the resident size beside it.
 * docs/reference/profile.md has the comment that holds it. */
#pragma once
#include "formats/profile/profile.h"

#define COMMENT_MEMORY_CHART "#memory.1"

struct memory_level {
	int64_t heap, resident; /* Bytes. */
};

/* Each point has the most that there was from its time to the next one's. It starts zeroed. */
struct memory_chart {
	ARRAY(struct memory_point {
		int64_t time_ns;
		struct memory_level level;
	})
	points;
	int64_t step_ns;
};

/* Its steps widen, so that it keeps a few hundred points at most. */
void memory_chart_add(struct memory_chart *chart, int64_t time_ns, struct memory_level level);
void memory_chart_free(struct memory_chart *chart);

/* The chart's times are those of a clock on which the profile starts at `start_ns`. */
void profile_add_memory_chart(struct profile *profile, const struct memory_chart *chart,
			      int64_t start_ns);
/* The levels in `count` equal parts of the profile's timeline, with services that ran side by side
 * added up. NULL if it has no chart or no timeline; else the caller frees them. */
struct memory_level *profile_memory_levels(const struct profile *profile, size_t count);
