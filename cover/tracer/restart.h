/* cover/tracer/restart.h: carries on with system calls that only tracing has cut short. The kernel
 * wakes a traced thread even for a signal that it ignores. It restarts most calls, but not all. */
#pragma once
#include "cover/tracer/tracee.h"

/* At the stop for a signal, or with 0 at one that the tracer caused. It may start a pending call.
 */
void restart_at_stop(struct tracee *tracee, int signo);
void restart_continue_pending_call(struct tracee *tracee);
/* Before the tracer lets go. False while a call is under way, whose exit must be awaited. */
bool restart_end_pending_call(struct tracee *tracee);
