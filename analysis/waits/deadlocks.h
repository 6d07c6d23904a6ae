/* analysis/waits/deadlocks.h: threads that, when they were last seen, waited for each other. */
#pragma once
#include "analysis/waits/graph.h"

#define COMMENT_DEADLOCK "deadlock"

/* Adds a comment to `to` for each cycle, which describes it in words. */
void deadlocks_note(const struct wait_graph *graph, struct profile *to);
