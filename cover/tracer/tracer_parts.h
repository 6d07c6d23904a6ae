/* cover/tracer/tracer_parts.h: what the tracer's files share. Each function takes a stopped task.
 */
#pragma once
#include "cover/tracer/tracer.h"

struct task *tracer_find_task(const struct tracer *tracer, pid_t tid); /* NULL if untraced. */

/* Takes the breakpoints out of a task's process, so that it can run untraced. `reason` completes
 * "after", or is NULL. This task may be running. */
void tracer_release(struct tracer *tracer, const struct task *task, const char *reason);

/* At the stop for TRAP_SIGNAL. False if that is the program's own. */
bool tracer_take_trap(struct tracer *tracer, struct task *task);

/* At the stop for a fork, vfork or clone: gives `child` its process. */
void tracer_take_child(struct task *parent, struct task *child);
void tracer_take_exec(struct tracer *tracer, struct task *task);
