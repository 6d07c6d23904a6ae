/* sampler/engine/engine.h: the three sources of ticks. Each thread starts and stops its own.
 * Safe in signal context. */
#pragma once
#include "sampler/sys/process_state.h"
#include "sampler/thread/thread.h"

/* Picks the engine that was asked for, or the best one that works. */
bool engine_choose(void);
void engine_start(struct thread *thread);
void engine_stop(struct thread *thread);
void engine_after_fork(struct thread *thread);
/* At a tick: takes up the rate that the collector asks for. False if the tick is not wanted. */
bool engine_follow(struct thread *thread, struct connection *connection);
/* No thread starts any more, and each stops at its next tick. */
void engine_retire(void);
bool engine_is_retired(void);

/* Exec keeps ITIMER_PROF and pending signals but not our handler. */
void engine_before_exec(struct thread *thread);

/* Whether a SIGPROF is one of our ticks. */
bool engine_sent(const siginfo_t *info);
/* The CPU time that a tick stands for; 0 if another tick already stands for it. */
int64_t engine_weigh(struct thread *thread, const siginfo_t *info, bool in_kernel);
