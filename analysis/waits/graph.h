/* analysis/waits/graph.h: what the other side of a wait was doing at some time in it.
 *
 * For a long wait that is its waker's slice at that time. Samples lie too far apart to show the
 * same of a brief one, so there a slice nearby stands in, of those that could have been the cause:
 * one in which the lock was held, or in which the waker did not itself wait for the waiter. */
#pragma once
#include "analysis/waits/wakers.h"

struct covered {
	uint64_t group;
	struct interval when;
	uint32_t slice;
};

/* Slices of several threads by group, and within that by time, cut so that they do not overlap. */
struct cover {
	ARRAY(struct covered) parts;
};

struct wait_graph {
	struct tracks tracks;
	struct waker *wakers; /* By slice. */
	/* Private. */
	struct cover holds, queues;
	bool *is_held; /* By object. */
};

struct wait_graph wait_graph_create(const struct profile *profile); /* Which must outlive it. */
void wait_graph_free(struct wait_graph *graph);

struct cause {
	/* The other side's slice, and the last of the chain of waits that begins there. Both are
	 * NO_SLICE if it is unknown. */
	uint32_t direct, last;
	bool is_inferred;
	/* The last thread in that chain that has been reached without passing a lock. */
	uint32_t track;
	struct interval valid; /* Holds the time that was asked about. */
};

struct cause wait_graph_cause(const struct wait_graph *graph, uint32_t slice, int64_t time_ns);

bool wait_graph_is_lock(const struct wait_graph *graph, const struct wait_facts *facts);
/* The slice nearest to that time in which the lock was held; or NO_SLICE. */
uint32_t wait_graph_holder(const struct wait_graph *graph, uint32_t object, int64_t time_ns);
/* A slice in which any thread waits at that time as this slice does: for the same lock, with the
 * same stack. Or NO_SLICE. */
uint32_t wait_graph_fellow_waiter(const struct wait_graph *graph, uint32_t slice, int64_t time_ns);
