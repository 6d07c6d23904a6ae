/* common/protocol/markers.h: names of the made-up frames that stand for what is not known.
 * docs/reference/profile.md explains each to users. */
#pragma once

#define MARKER_TRUNCATED "[truncated]"	  /* Outermost: the walk did not reach the thread's root. */
#define MARKER_OMITTED "[frames omitted]" /* Between the two ends of a very deep stack. */
#define MARKER_GAP "[frames may be missing]"		/* Where the walk rests on a guess. */
#define MARKER_NO_SCRIPT "[interpreted frames unknown]" /* Innermost: they could not be read. */
#define MARKER_KERNEL "[kernel]" /* Time in the kernel whose stack perf does not show. */
#define MARKER_TOO_MANY_PATHS "[too many paths]" /* Callers that an exact mode had no room for. */
#define MARKER_MANY_THREADS "[many threads]" /* A thread's name: those that shared their paths. */
#define MARKER_OTHER "[other]"	     /* A label's value or a thread's name: those past a limit. */
#define MARKER_LOST "[lost]"	     /* Samples that found the ring full. */
#define MARKER_START_UP "[start-up]" /* CPU time before the sampler could start. */
#define MARKER_NOT_SAMPLED "[not sampled]" /* Measured time that no sample stands for. */
#define MARKER_NO_STACK "[blocked, stack unavailable]" /* The system refused the read. */
#define MARKER_NOT_PROFILED "[not profiled]" /* All of a descendant that has no sampler. */
/* Between a cause's frames and its waiter's, in no file; see analysis/waits/derive.h. */
#define MARKER_WAITER "[waited for by]"
#define MARKER_INFERRED_WAITER "[inferred to be waited for by]"

/* How that warning starts. Readers know it too, since a longer recording would not help. */
#define WARNING_FELL_BEHIND "the collector fell behind"
#define WARNING_BAD_TIMELINE "the timeline cannot be used, since "
