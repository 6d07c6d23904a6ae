/* Finding tracees, and letting go of them. */
#include "cover/tracer/tracer_parts.h"

#include <sys/ptrace.h>

struct tracee *tracer_find_tracee(const struct tracer *tracer, pid_t tid)
{
	struct tracee *tracee;
	HASH_FIND_INT(tracer->tracees, &tid, tracee);
	return tracee;
}

static bool has_breakpoints(const struct space *space)
{
	ARRAY_FOREACH(image, space->images)
		if (image->binary->sites.count)
			return true;
	return false;
}

void tracer_release(struct tracer *tracer, const struct tracee *tracee, const char *reason)
{
	struct space *space = tracee->process->space;
	if (space->is_released)
		return;
	if (reason && has_breakpoints(space))
		findings_note(tracer->shelf.findings, "what %s ran after %s is not counted",
			      tracee_status(tracee->process->pid).name, reason);
	else if (reason)
		findings_note(tracer->shelf.findings, "what %s started after %s is not counted",
			      tracee_status(tracee->process->pid).name, reason);
	space_release(space);
	for (const struct tracee *user = tracer->tracees; user; user = user->hh.next)
		if (user->process && user->process->space == space)
			ptrace(PTRACE_INTERRUPT, user->tid, 0, 0);
}

void tracer_release_all(struct tracer *tracer)
{
	for (const struct tracee *tracee = tracer->tracees; tracee; tracee = tracee->hh.next)
		if (tracee->process)
			tracer_release(tracer, tracee, NULL);
}
