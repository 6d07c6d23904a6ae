/* analysis/timeline/single_waits.h: the long waits of one thread, blocked or for a CPU. */
#pragma once
#include "analysis/timeline/verdict.h"

/* After the thread's stalls and phases, some of whose places they take. */
void single_waits_add(struct search *search, enum episode_kind kind);
