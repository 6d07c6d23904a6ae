#include "common/tick_path.h"
#include "sampler/thread/thread.h"

#include "sampler/sys/kernel.h"

#include <sys/prctl.h>
#include <sys/resource.h>

_Thread_local struct thread *current_thread;
READ_BY_TICK _Atomic uint32_t thread_renames;

void run_on_own_stack(void (*job)(void *), void *argument)
{
	struct thread *thread = current_thread;
	signal_bits mask = kernel_block_all();
	if (thread && !stack_holds(own_stack(thread), (uintptr_t)__builtin_frame_address(0)))
		call_on_stack((stack_job *)job, argument, thread);
	else
		job(argument);
	kernel_mask(SIG_SETMASK, mask);
}

void thread_report(struct connection *connection, enum wire_type type, unsigned flags)
{
	if (!connection)
		return;
	struct thread *thread = current_thread;
	struct rusage usage = { .ru_nvcsw = -1, .ru_nivcsw = -1 };
	kernel_call(getrusage, RUSAGE_THREAD, &usage);
	struct wire_thread record = {
		.header = { .size = sizeof record, .type = type, .flags = flags },
		.time_ns = kernel_clock_ns(CLOCK_MONOTONIC),
		.cpu_ns = kernel_clock_ns(CLOCK_THREAD_CPUTIME_ID),
		.sleeps = usage.ru_nvcsw,
		.preemptions = usage.ru_nivcsw + 1,
		.peak_resident = usage.ru_maxrss * 1024,
	};
	if (thread && (type == WIRE_THREAD_BEGIN || type == WIRE_THREAD_NAME))
		thread->known_renames = thread_renames;
	kernel_call(prctl, PR_GET_NAME, record.name);
	if (thread) {
		record.tid = thread->tid;
		record.stack_top = thread->stack_top;
		record.root_sp = thread->root_sp;
		record.routine = thread->routine;
	}
	if (connection_send(connection, &record.header) && thread && type == WIRE_THREAD_BEGIN)
		thread->epoch = connection->epoch;
}
