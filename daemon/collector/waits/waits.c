#include "daemon/collector/waits/waits.h"

#include "daemon/collector/target/script_reading.h"
#include "daemon/collector/waits/descriptors.h"
#include "daemon/collector/waits/futex.h"
#include "daemon/collector/waits/kin.h"
#include "daemon/collector/waits/locks.h"
#include "daemon/collector/waits/marks.h"

#include <sys/syscall.h>
#include <sys/wait.h>

#define LOCK_WATCHED_FOR_NS SECOND_NS /* After a thread was last seen waiting for it. */
#define LONGEST_QUEUE_NS (100 * MILLISECOND_NS)

static struct mark mark_of(const struct process *process, const struct waiting_call *call)
{
	switch (call->number) {
	case SYS_futex:
		return futex_mark(call);
	case SYS_pause:
	case SYS_rt_sigsuspend:
	case SYS_rt_sigtimedwait:
		return (struct mark){ mark_of_signal(process->own_pid), true };
	default:
		return (struct mark){ 0 };
	}
}

/* Where any child will do, the reader goes by which one ended. */
static uint32_t child_of(const struct process *process, const struct waiting_call *call)
{
	int pid = call->number == SYS_wait4 ? (int)call->arguments[0]
		  : call->number == SYS_waitid && call->arguments[0] == P_PID
			  ? (int)call->arguments[1]
			  : 0;
	bool shares_our_ids = process->own_pid == (uint32_t)process->origin->pid;
	return shares_our_ids && pid > 0 && pid < WAKER_PROCESS ? pid : 0;
}

void waits_notice(struct thread *thread, const struct waiting_call *call)
{
	struct poll_state *polled = &thread->polled;
	struct wait *wait = &polled->wait;
	if (wait->serial) /* Its stack is being walked again. */
		return;
	int64_t now_ns = thread->process->os->now_ns();
	polled->call = *call;
	polled->last_futex = call->number == SYS_futex ? call->arguments[0] : polled->last_futex;
	*wait = (struct wait){ .serial = ++polled->waits,
			       .waker = child_of(thread->process, call),
			       .mark = mark_of(thread->process, call),
			       .first_seen_ns = now_ns,
			       .last_seen_ns = now_ns };
	marks_set(thread->process, wait->mark, now_ns);
	descriptors_notice(thread, call);
	locks_find_held(thread, call->number == SYS_futex ? call->arguments[0] : 0, &wait->tags);
}

/* Its waiters wake by themselves, every few milliseconds, so no waker would tell. */
static bool describe_interpreter_lock(struct thread *thread)
{
	struct wait *wait = &thread->polled.wait;
	struct interpreter_lock lock;
	if (!script_read_lock(thread, thread->polled.call.arguments[0], &lock))
		return false;
	struct process *process = thread->process;
	wait->is_for_interpreter = true;
	wait->mark.address = 0;
	wait->tags.awaited =
		wait->tags.awaited ?: wait_object_of(WAIT_MUTEX, false, lock.name, NULL);
	if (lock.holder && lock.holder != thread->tid && thread_find(process, lock.holder))
		wait->waker = thread_label(process, lock.holder) % WAKER_PROCESS;
	return true;
}

/* A lock changes hands, and a descriptor's other end may be found late. */
static void look_for_waker(struct thread *thread, int64_t now_ns)
{
	struct process *process = thread->process;
	struct wait *wait = &thread->polled.wait;
	if (wait->is_for_interpreter && now_ns > wait->first_seen_ns)
		describe_interpreter_lock(thread);
	wait->waker = locks_read_owner(process, wait->lock) ?: wait->waker;
	locks_watch(process, wait->lock, wait->tags.awaited, now_ns);
	if (now_ns - wait->looked_up_ns >= (now_ns - wait->first_seen_ns) / 2) {
		wait->looked_up_ns = now_ns;
		descriptors_describe(thread, &thread->polled.call, wait, now_ns);
	}
	marks_set(process, wait->mark, now_ns);
}

void waits_describe(struct thread *thread, const struct stack *stack)
{
	struct wait *wait = &thread->polled.wait;
	if (thread->polled.call.number == SYS_futex && !wait->tags.awaited &&
	    !describe_interpreter_lock(thread))
		futex_describe(thread, &thread->polled.call, stack, wait);
	look_for_waker(thread, wait->last_seen_ns);
}

void waits_settle(struct thread *thread)
{
	struct wait *ended = &thread->polled.ended_wait;
	uint32_t waker = ended->mark.address ? marks_find_waker(thread->process, ended) : 0;
	if (!waker)
		return;
	account_set_waker(&thread->account, ended->serial, waker);
	*ended = (struct wait){ 0 };
}

void waits_go_on(struct thread *thread)
{
	waits_settle(thread);
	thread->polled.ended_wait.mark.address = 0;
	if (!thread->polled.wait.serial)
		return;
	thread->polled.wait.last_seen_ns = thread->process->os->now_ns();
	look_for_waker(thread, thread->polled.wait.last_seen_ns);
}

void waits_end(struct thread *thread, int64_t queued_ns)
{
	struct poll_state *polled = &thread->polled;
	waits_settle(thread);
	wait_tags_release(&polled->wait.tags);
	polled->ended_wait = polled->wait;
	polled->ended_wait.tags = (struct wait_tags){ 0 };
	polled->ended_wait.ended_ns = polled->wait.serial ? thread->process->os->now_ns() : 0;
	polled->ended_wait.queued_ns = queued_ns;
	polled->wait = (struct wait){ 0 };
	waits_settle(thread);
}

void waits_finish(struct thread *thread)
{
	waits_end(thread, LONGEST_QUEUE_NS);
}

void waits_open_process(struct process *process)
{
	uint64_t fields[STAT_FIELDS];
	if (!process->has_wall || !process->procfs_pid)
		return;
	if (process->procfs_pid == process->pid && procfs_read_stat(process->pid, 0, fields))
		process->origin->parent = (int)fields[STAT_PARENT];
	kin_add(process);
}

void waits_tend_process(struct process *process, int64_t now_ns)
{
	locks_forget(process, now_ns - LOCK_WATCHED_FOR_NS);
	marks_tidy(process, now_ns);
}

void waits_close_process(struct process *process)
{
	locks_forget(process, INT64_MAX);
	kin_remove(process);
}
