/* cover/tracer/tracer_parts.h: what the tracer's files share. Each function takes a stopped tracee.
 */
#pragma once
#include "cover/tracer/tracer.h"

struct tracee *tracer_find_tracee(const struct tracer *tracer, pid_t tid); /* NULL if untraced. */

/* Takes the breakpoints out of a tracee's process, so that it can run untraced. `reason` completes
 * "after", or is NULL. This tracee may be running. */
void tracer_release(struct tracer *tracer, const struct tracee *tracee, const char *reason);

/* At the stop for TRAP_SIGNAL. False if that is the program's own. */
bool tracer_take_trap(struct tracer *tracer, struct tracee *tracee);

/* At the stop for a fork, vfork or clone: gives `child` its process. */
void tracer_take_child(struct tracee *parent, struct tracee *child);
void tracer_take_exec(struct tracer *tracer, struct tracee *tracee);
