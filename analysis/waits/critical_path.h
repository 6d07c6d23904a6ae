/* analysis/waits/critical_path.h: the run's own duration, spread over what it was waiting for.
 *
 * The walk goes backwards from the end of the first thread. At a wait it changes to the waker, and
 * stays there until that one waits in its turn: going forwards would give every stage of a
 * pipeline a share that removing it would not save. A lock is different, since its holder owes
 * the waiter nothing but the lock. The wait is charged to the holder, and the walk stays. */
#pragma once
#include "analysis/waits/graph.h"

/* A comment that says why the path does not show what made the run long. */
#define COMMENT_NO_PACE "no_pace"

/* NULL unless the profile has blocked time. It must have a timeline. */
struct profile *critical_path(const struct wait_graph *graph, const char *metric);
