/* daemon/collector/account/slicer.h: lays the time that a reconciliation hands out end to end, as
 * slices of the timeline.
 *
 * What a tick or a poll saw ends near the moment when it was seen. The rest, such as waits for a
 * CPU, fills the room that this leaves. So a thread's slices never overlap, and their lengths stay
 * close to what their rows were given. */
#pragma once
#include "daemon/collector/aggregate/row_timeline.h"

enum portion_kind {
	PORTION_SEEN,
	PORTION_UNSEEN,
	PORTION_PREEMPTED, /* A tick's share of the waits for a CPU. It has the `end` of that tick.
			    */
	PORTION_BEFORE_WAIT, /* What going to sleep cost. It has the `end` of that wait. */
};

struct portion {
	enum portion_kind kind;
	struct row *row; /* NULL during a pause. */
	int64_t length_ns;
	struct interval end;  /* It ended at some time in this. */
	uint32_t flags;	      /* For its slice. */
	uint32_t wait, waker; /* As in struct entry. */
	/* Private: a tick's PORTION_PREEMPTED. */
	struct row *preempted;
	int64_t preempted_ns;
};

struct slicer {
	struct row_timeline *timeline;
	int64_t period_ns;
	bool has_wall;	   /* Then a thread's time has no holes. */
	int64_t cursor_ns; /* Where its last slice ends. */
	/* The latest wait that has a slice, and that slice. */
	uint32_t wait;
	struct slice_handle wait_slice;
};

/* It holds portions until the next slicer_close(), so only one thread may be laid out at a
 * time. */
void slicer_add(struct portion portion);
void slicer_close(struct slicer *slicer, int64_t now_ns);
