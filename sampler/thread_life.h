/* sampler/thread_life.h: a sampled thread from its start to its end. */
#pragma once
#include "sampler/thread/thread.h"

struct thread *thread_allocate(void); /* NULL if there is no memory. */
void thread_release(struct thread *thread);
bool threads_set_up(void);
/* Makes `thread` the caller's until it ends. `stack_size` is 0 for the first thread. */
void thread_adopt(struct thread *thread, size_t stack_size);
/* Announces the calling thread, and starts its ticks. */
void thread_start_sampling(unsigned flags);
/* Undoes engine_before_exec(). Accepts NULL, and is safe in signal context, as exec is. */
void thread_resume_ticks(struct thread *thread);
