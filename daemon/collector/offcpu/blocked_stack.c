#include "daemon/collector/offcpu/blocked_stack.h"

#include "common/protocol/markers.h"
#include "daemon/collector/aggregate/state.h"
#include "daemon/collector/target/script_reading.h"
#include "daemon/collector/target/unwinder.h"
#include "daemon/collector/waits/waits.h"

#include <errno.h>

/* Larger stacks are read as the walk goes. A long copy would seldom finish within a short nap. */
enum { MAX_COPY = 32 * 1024, FOREIGN_STACK_COPY = 8 * 1024 };

#define REFUSED                                                                                  \
	"the system refuses to show them: the process is not dumpable, has changed its user or " \
	"holds capabilities, or a security module forbids it"
#define FORBIDDEN                                                                                  \
	"Yama (kernel.yama.ptrace_scope) shows them only to a tracer that the process has named, " \
	"and it has not named this collector"

/* Takes over the reference to the stack. */
static void put_first(struct poll_state *polled, struct sleep sleep)
{
	size_t index = 0;
	while (index + 1 < COUNT_OF(polled->sleeps) &&
	       (polled->sleeps[index].sp != sleep.sp || polled->sleeps[index].pc != sleep.pc))
		index++;
	stack_release(polled->sleeps[index].stack);
	memmove(&polled->sleeps[1], &polled->sleeps[0], index * sizeof sleep);
	polled->sleeps[0] = sleep;
}

static enum poll_result poll_without_stack(struct thread *thread, int state)
{
	process_lacks_stacks(thread->process,
			     access_may_read(thread->process) ? REFUSED : FORBIDDEN);
	put_first(&thread->polled,
		  (struct sleep){ .state = state, .stack = stack_of_marker(MARKER_NO_STACK) });
	return POLL_ASLEEP;
}

static enum poll_result poll_by_status(struct thread *thread)
{
	struct task_status status;
	if (!thread->process->os->read_status(&thread->task, &status) || status.state == 'Z' ||
	    status.state == 'X')
		return POLL_GONE;
	if (status.state == 'R')
		return POLL_RUNNING;
	/* Exec and exit hide a process for a moment, which is no refusal. */
	if (!thread->process->lacks_stacks &&
	    (!thread->polled.was_refused || thread->process->access.way == ACCESS_AWAITED)) {
		thread->polled.was_refused = true;
		return POLL_RUNNING;
	}
	return poll_without_stack(thread, STATE_BLOCKED);
}

static int state_of(const struct thread *thread, const struct waiting_call *call)
{
	if (call->number >= 0)
		return (int)call->number;
	struct task_status status;
	if (!thread->process->os->read_status(&thread->task, &status))
		return STATE_BLOCKED;
	if (status.state == 'T' || status.state == 't')
		return STATE_STOPPED;
	/* If it is over already, it may have been one of a remote sampler's brief stops. */
	return status.state == 'R' && thread->process->is_resumed ? STATE_BLOCKED
								  : STATE_PAGE_FAULT;
}

static bool has_not_run(struct thread *thread, struct schedule *schedule)
{
	int64_t timeslices = schedule->timeslices;
	return thread->process->os->read_schedule(&thread->task, schedule) &&
	       schedule->timeslices == timeslices;
}

static ssize_t copy_stack(const struct thread *thread, uint64_t sp, struct stack_copy *copy)
{
	static uint8_t bytes[MAX_COPY];
	uint64_t address = sp - RED_ZONE, rest = thread->stack_top - address;
	bool is_own_stack = thread->stack_top > sp && rest < 64 << 20;
	ssize_t size = thread->process->os->read_memory(
		thread->process->memory_fd, bytes,
		is_own_stack ? MIN(rest, MAX_COPY) : FOREIGN_STACK_COPY, (off_t)address);
	*copy = (struct stack_copy){ address, MAX(size, 0), bytes };
	return size;
}

/* To drop the poll would understate short sleeps. The same SP and PC as an earlier sleep all but
 * prove which one it was, except to an interpreter; failing that, the leaf is certain. */
static struct stack *recall_stack(struct thread *thread, const struct waiting_call *call)
{
	const struct poll_state *polled = &thread->polled;
	for (size_t i = 0; i < COUNT_OF(polled->sleeps) && !thread->script_thread.state; i++)
		if (polled->sleeps[i].sp == call->sp && polled->sleeps[i].pc == call->pc)
			return stack_hold(polled->sleeps[i].stack);
	struct trace leaf;
	leaf.depth = 0;
	trace_push(&leaf, call->pc - (call->number >= 0));
	return unwind_capture(thread, &(struct capture){ .trace = &leaf });
}

/* Returns a reference, or NULL if the thread has run meanwhile. */
static struct stack *walk(struct thread *thread, const struct waiting_call *call,
			  const struct stack_copy *copy, struct schedule *schedule)
{
	const struct script_stack *script = script_read_stack(thread, call->sp);
	if (!has_not_run(thread, schedule))
		return NULL;
	if (script)
		script_note_capture(thread->process, script);
	struct registers registers;
	registers_from_blocked(&registers, call->sp, call->pc,
			       call->number >= 0 ? call->arguments : NULL);
	struct trace trace;
	trace.depth = 0;
	struct capture capture = { .trace = &trace,
				   .registers = &registers,
				   .stack = *copy,
				   .script = script,
				   .stands_still = true };
	struct stack *stack = unwind_capture(thread, &capture);
	if (capture.was_read && !has_not_run(thread, schedule))
		stack_clear(&stack);
	return stack;
}

static bool read_call(struct thread *thread, struct waiting_call *call)
{
	while (access_may_read(thread->process)) {
		if (thread->process->os->read_call(&thread->task, call))
			return true;
		if (errno != EPERM && errno != EACCES)
			return false;
		if (!access_find_other_way(thread->process))
			break;
	}
	errno = EPERM;
	return false;
}

enum poll_result sleep_read(struct thread *thread, struct schedule *schedule)
{
	struct waiting_call call;
	if (!read_call(thread, &call))
		return errno == ESRCH ? POLL_GONE : poll_by_status(thread);
	thread->polled.was_refused = false;
	if (call.running)
		return POLL_RUNNING;
	if (call.sp == 0) /* A zombie, or a worker of the kernel's. */
		return POLL_GONE;
	if (thread->process->memory_fd < 0)
		return poll_without_stack(thread, state_of(thread, &call));

	waits_notice(thread, &call);
	struct stack_copy copy;
	if (copy_stack(thread, call.sp, &copy) == 0) /* The image has been replaced. */
		return POLL_GONE;
	struct stack *stack = walk(thread, &call, &copy, schedule);
	bool stood_still = stack;
	put_first(&thread->polled, (struct sleep){ call.sp, call.pc, state_of(thread, &call),
						   stack ? stack : recall_stack(thread, &call) });
	waits_describe(thread, thread->polled.sleeps[0].stack);
	return stood_still ? POLL_ASLEEP : POLL_WOKE;
}
