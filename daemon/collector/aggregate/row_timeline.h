/* daemon/collector/aggregate/row_timeline.h: when a recording's rows happened, and its processes
 * lived, in bounded memory. Times are CLOCK_MONOTONIC. */
#pragma once
#include "daemon/collector/aggregate/row.h"

enum {
	MOST_SLICES = 150000,  /* Ten minutes of one busy thread. */
	MOST_LIFETIMES = 4000, /* Then the briefer half goes. */
};

/* Starts zeroed. It borrows its rows from the recording. */
struct row_timeline {
	slice_list slices;	  /* Their samples are places in `rows`. */
	ARRAY(struct row *) rows; /* NULL for one that has gone. */
	int64_t period_ns, step_ns;
	ARRAY(struct origin *) origins;
	uint32_t edition; /* Changes when slices move. */
	int64_t saved_ns; /* The time of the last checkpoint. */
};

/* The slice's own sample is ignored. */
void row_timeline_add(struct row_timeline *timeline, struct row *row, struct slice slice);

/* A wait's waker may be learned after its slice has been added. */
struct slice_handle {
	uint32_t edition, index;
};

struct slice_handle row_timeline_last(const struct row_timeline *timeline);
/* Does nothing if the slice has moved since. */
void row_timeline_set_waker(struct row_timeline *timeline, struct slice_handle handle,
			    uint32_t waker);

/* Lengthens the origin's lifetime. */
void row_timeline_add_origin(struct row_timeline *timeline, struct origin *origin,
			     struct interval when);
/* Before the row is removed. */
void row_timeline_forget(struct row_timeline *timeline, const struct row *row);

/* Adds the slices of those of `from`'s rows that `to_rows` has too, and its origins. */
void row_timeline_copy(struct row_timeline *to, struct row *to_rows,
		       const struct row_timeline *from);
/* The same for a checkpoint: all of it, or what it has gained since the last. */
void row_timeline_save(struct row_timeline *to, struct row *to_rows, struct row_timeline *from,
		       bool is_whole, int64_t now_ns);
/* Returns it, and leaves it empty. */
struct row_timeline row_timeline_take(struct row_timeline *timeline);
void row_timeline_free(struct row_timeline *timeline);
