#include "sampler/transport/tracer.h"

#include "common/protocol/paths.h"
#include "sampler/sys/kernel.h"
#include "sampler/sys/proc_file.h"

#include <sys/prctl.h>

static atomic_bool belongs_to_program;
static int answered_peer, answered_tracer; /* For children, which must name it anew. */

static bool name(int tracer)
{
	return tracer && !belongs_to_program && kernel_call(prctl, PR_SET_PTRACER, tracer) == 0;
}

static bool is_collector(int pid)
{
	char path[PROC_PATH_SIZE];
	proc_path(path, "/proc/", pid, "/comm");
	return proc_file_is(path, SERVICE_PROCESS_NAME "\n");
}

bool tracer_name(int known, int peer)
{
	if (!peer) /* Then no id that we know of means the same to the kernel. */
		return false;
	if (!known && peer == answered_peer)
		known = answered_tracer;
	return name(known ? known : is_collector(peer) ? peer : 0);
}

bool tracer_is_needed(void)
{
	return proc_file_is("/proc/sys/kernel/yama/ptrace_scope", "1\n");
}

void tracer_answer(struct ring_control *control, int peer)
{
	uint32_t wanted = control->tracer_wanted;
	if (name((int)wanted)) {
		answered_tracer = (int)wanted;
		answered_peer = peer;
		control->tracer_named = wanted;
	}
	control->tracer_answered = wanted;
}

void tracer_leave_to_program(bool is_programs)
{
	belongs_to_program = is_programs;
}
