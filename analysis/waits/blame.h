/* analysis/waits/blame.h: cuts every wait into pieces that have one cause each, and tells those of
 * threads with work in hand from those of threads that wait for work. */
#pragma once
#include "analysis/waits/graph.h"

struct blamed {
	uint32_t sample;
	uint32_t direct, last; /* Samples, as in struct cause; or NO_SAMPLE. */
	bool is_inferred, is_idle;
	double time_ns;
	struct interval when; /* All zeros if its sample has no slices. */
};

struct blame {
	const struct wait_graph *graph;
	ARRAY(struct blamed) pieces;
};

struct blame blame_create(const struct wait_graph *graph, size_t wall_type);
void blame_free(struct blame *blame);

/* Both as derive.h describes them; NULL unless the profile has blocked time. */
struct profile *blame_work(const struct blame *blame, const char *metric);
struct profile *blame_waits(const struct blame *blame, const char *metric);
