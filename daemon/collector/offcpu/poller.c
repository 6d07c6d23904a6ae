#include "daemon/collector/offcpu/poller.h"

#include "common/protocol/markers.h"
#include "daemon/collector/aggregate/state.h"
#include "daemon/collector/offcpu/blocked_stack.h"
#include "daemon/collector/offcpu/run_queue.h"
#include "daemon/collector/offcpu/waker.h"
#include "daemon/collector/target/labels.h"
#include "daemon/collector/waits/waits.h"

#include <errno.h>
#include <signal.h>

/* A gap is a stall from so many periods, spacings or usual gaps between rounds on. */
enum { STALL_PERIODS = 12, STALL_SPACINGS = 2, STALL_GAPS = 6 };
/* The most between two polls: the larger of the first, and of the second for each thread. */
#define MAX_BACKOFF_NS (250 * MILLISECOND_NS)
#define BACKOFF_PER_THREAD_NS (500 * MICROSECOND_NS)
#define SHORTEST_STALL_NS (50 * MILLISECOND_NS)

void poller_note_hidden(struct process *process)
{
	/* The thread, or the whole process, may have ended, and word of that was only late. */
	if ((process->procfs_pid && process->os->count_threads(process->procfs_pid)) ||
	    (kill(process->pid, 0) != 0 && errno == ESRCH))
		return;
	if (process->has_wall)
		process_lacks_stacks(process, "/proc hides the process (hidepid)");
	process->procfs_pid = 0;
	for (struct thread *thread = process->threads; thread; thread = thread->hh.next)
		thread->missed_ns = 0;
}

static bool is_in_inner_namespace(const struct process *process)
{
	return (uint32_t)process->procfs_pid != process->own_pid;
}

enum reading { READ, GONE, UNREADABLE };

static enum reading read_schedule(struct thread *thread, struct schedule *schedule)
{
	struct process *process = thread->process;
	if (!process->procfs_pid)
		return UNREADABLE;
	if (!thread->task.tid)
		thread->task.tid = is_in_inner_namespace(process)
					   ? procfs_find_thread(process->procfs_pid, thread->tid)
					   : (int)thread->tid;
	if (!thread->process->os->read_schedule(&thread->task, schedule))
		return errno == ESRCH || errno == ENOENT ? GONE : UNREADABLE;
	/* An exec by another thread gives that one the first thread's id. */
	const struct schedule *last = &thread->polled.schedule;
	return schedule->cpu_ns < last->cpu_ns || schedule->waited_ns < last->waited_ns ? GONE
											: READ;
}

static void note_waking(struct poll_state *polled)
{
	polled->earlier_sleep_ns =
		MAX(polled->asleep_ns, polled->earlier_sleep_ns - polled->earlier_sleep_ns / 8);
	polled->asleep_ns = polled->backoff_ns = 0;
}

static void sleep_on(struct thread *thread, int64_t time_ns, int64_t weight_ns)
{
	struct poll_state *polled = &thread->polled;
	/* A thread that was stopped on its way out of a system call still shows that call. */
	struct task_status status;
	if (polled->asleep_ns == 0 && thread->process->os->read_status(&thread->task, &status) &&
	    (status.state == 'T' || status.state == 't'))
		polled->sleeps[0].state = STATE_STOPPED;
	/* The polls that a backed-off round has left out would have seen the same. */
	int64_t period_ns = thread->process->period_ns;
	struct interval now = moment(thread->process->os->now_ns());
	int64_t unproven_ns = weight_ns > time_ns + period_ns ? weight_ns - time_ns : 0;
	thread_add_sleep(thread,
			 MAX(1, MIN((time_ns + period_ns / 2) / period_ns, 2 * BACKOFF_PERIODS)),
			 weight_ns - unproven_ns, now, SLICE_SAME_WAIT);
	if (unproven_ns)
		thread_add_sleep(thread, 0, unproven_ns, now, SLICE_COARSE);
	polled->asleep_ns += time_ns;
	int64_t backoff_ns =
		MIN(polled->asleep_ns / BACKOFF_DIVISOR,
		    MAX(MAX_BACKOFF_NS, (int64_t)threads_in_all() * BACKOFF_PER_THREAD_NS));
	bool is_worth_it = threads_in_all() > FEW_THREADS && backoff_ns > period_ns;
	polled->backoff_ns = is_worth_it ? backoff_ns : 0;
}

/* A machine that always holds the collector up costs precision. A single stall hides what was. */
static bool is_stall(const struct thread *thread, int64_t weight_ns)
{
	const struct process *process = thread->process;
	return weight_ns > MAX(MAX(STALL_PERIODS * process->period_ns, SHORTEST_STALL_NS),
			       MAX(STALL_SPACINGS * thread->polled.spacing_ns,
				   STALL_GAPS * process->poll_rate.usual_gap_ns));
}

/* The thread has run at some time in the last `gap_ns`. Returns how much the present poll stands
 * for. */
static int64_t account_for_gap(struct thread *thread, const struct schedule *now, int64_t gap_ns,
			       int64_t skipped_ns, int64_t weight_ns)
{
	const struct poll_state *polled = &thread->polled;
	int64_t period_ns = thread->process->period_ns, now_ns = thread->process->os->now_ns();
	int64_t active_ns = MAX(0, now->cpu_ns - polled->schedule.cpu_ns + now->waited_ns -
					   polled->schedule.waited_ns);
	thread->task.mostly_sleeps = active_ns < gap_ns / 4;
	if (is_stall(thread, weight_ns)) {
		AUTO_STACK struct stack *marker = stack_of_marker(MARKER_NOT_SAMPLED);
		int64_t missed_ns =
			polled->schedule.timeslices ? gap_ns - period_ns - active_ns : 0;
		if (missed_ns > 0) {
			account_add(
				&thread->account,
				entry_of(marker, STATE_BLOCKED, 0, missed_ns,
					 (struct interval){ now_ns - gap_ns + missed_ns, now_ns }));
			recording_note_lateness(thread->process->recording, missed_ns);
		}
		return period_ns;
	}
	int64_t half_ns = MAX(0, skipped_ns - active_ns) / 2;
	if (half_ns)
		thread_add_sleep(thread, 0, half_ns, (struct interval){ now_ns - gap_ns, now_ns },
				 SLICE_SAME_WAIT);
	return weight_ns + half_ns;
}

/* A remote sampler learns of a library a moment late. So a broken stack is tried again each time
 * that the sleep's length doubles, for a while. */
static bool deserves_second_walk(const struct thread *thread, int64_t gap_ns)
{
	const struct poll_state *polled = &thread->polled;
	const struct stack *stack = polled->sleeps[0].stack;
	return thread->process->is_resumed && polled->asleep_ns < SECOND_NS &&
	       ((polled->asleep_ns + gap_ns) ^ polled->asleep_ns) > polled->asleep_ns &&
	       stack->frames[stack->depth - 1] == marker_frame(MARKER_TRUNCATED);
}

/* A poll that comes late stands for much, but proves no long wait. */
static void add_new_sleep(struct thread *thread, int64_t weight_ns)
{
	const struct process *process = thread->process;
	int64_t now_ns = process->os->now_ns(),
		poll_ns = MAX(process->period_ns,
			      thread_is_thinned(thread) ? 0 : process->poll_rate.round_ns);
	int64_t unproven_ns = weight_ns > 2 * poll_ns ? weight_ns - poll_ns : 0;
	if (unproven_ns)
		thread_add_sleep(thread, 0, unproven_ns, moment(now_ns - poll_ns), SLICE_COARSE);
	thread_add_sleep(thread, 1, weight_ns - unproven_ns, moment(now_ns), SLICE_ONE_WAIT);
}

/* Where the budget sets the pace, more rounds would bring no more polls. */
static void note_new_sleep(const struct thread *thread, int64_t weight_ns)
{
	struct recording *recording = thread->process->recording;
	if (!thread_is_thinned(thread)) {
		poll_rate_note_activity(&thread->process->poll_rate);
		return;
	}
	recording->thinned_polls++;
	recording->thinned_ns = add_saturating(recording->thinned_ns, weight_ns);
}

static void read_name(struct thread *thread)
{
	char name[WIRE_NAME_SIZE];
	if (thread->process->os->read_name(&thread->task, name))
		thread_set_name(thread, name);
}

bool poller_poll(struct thread *thread, int64_t weight_ns)
{
	struct poll_state *polled = &thread->polled;
	int64_t skipped_ns = polled->skipped_ns,
		gap_ns = thread->process->poll_rate.clock_ns - polled->clock_ns;
	polled->skipped_ns = gap_ns < polled->backoff_ns ? gap_ns : 0;
	if (polled->skipped_ns)
		return true;
	polled->clock_ns += gap_ns;
	/* Until its job is known, a thread's polls come without memory, and only look back. */
	polled->ahead_ns = polled->job && thread_is_thinned(thread) ? weight_ns / 2 : 0;

	struct schedule schedule;
	enum reading reading = read_schedule(thread, &schedule);
	if (reading != READ)
		return reading != GONE;
	if (polled->is_asleep && schedule.timeslices == polled->schedule.timeslices) {
		if (deserves_second_walk(thread, gap_ns))
			polled->is_asleep = sleep_read(thread, &schedule) == POLL_ASLEEP;
		thread_take_cpu_clock(thread, schedule.cpu_ns);
		waits_go_on(thread);
		/* The gap is certain, but only equal weights keep the lot unbiased. */
		sleep_on(thread, gap_ns, skipped_ns + weight_ns);
		return true;
	}

	weight_ns = account_for_gap(thread, &schedule, gap_ns, skipped_ns, weight_ns);
	note_waking(polled);
	waits_end(thread, schedule.waited_ns - polled->waited_when_asleep_ns);
	labels_read_for_sleep(thread->process, thread->tid);
	/* The stack first, as a nap may soon be over. The waits come before the new sleep is added,
	 * since they followed the one before it. */
	int64_t waited_ns = schedule.waited_ns;
	enum poll_result result = sleep_read(thread, &schedule);
	polled->is_asleep = result == POLL_ASLEEP;
	polled->waited_when_asleep_ns = waited_ns;
	run_queue_take_schedule(thread, &schedule);
	if (thread->account.is_renamed_often && result != POLL_WOKE &&
	    (polled->is_asleep || !thread->tick_name[0]))
		read_name(thread);
	if (result == POLL_ASLEEP || result == POLL_WOKE) {
		add_new_sleep(thread, weight_ns);
		note_new_sleep(thread, weight_ns);
	}
	return result != POLL_GONE;
}

void poller_finish(struct thread *thread, int64_t end_ns)
{
	const struct poll_state *polled = &thread->polled;
	if (!polled->is_asleep || !(polled->skipped_ns || thread_is_thinned(thread)))
		return;
	/* Each turn on a CPU ends in a sleep or a preemption. */
	bool has_not_slept_again =
		thread->sleeps >= 0 && thread->last_preemptions &&
		thread->sleeps + thread->last_preemptions - 1 == polled->schedule.timeslices;
	int64_t cpu_ns = thread->cpu_at_begin_ns + thread->cpu_ns - polled->schedule.cpu_ns,
		gap_ns = end_ns - MAX(cpu_ns, 0) - polled->seen_ns,
		slept_ns = has_not_slept_again ? gap_ns : MIN(gap_ns, polled->skipped_ns / 2);
	if (has_not_slept_again)
		thread_take_back_lead(thread);
	if (slept_ns > 0)
		thread_add_sleep(thread, 0, slept_ns, moment(polled->seen_ns + slept_ns),
				 SLICE_SAME_WAIT);
}

static bool is_sampled_by_kernel_tick(const struct process *process)
{
	return process->engine == WIRE_ENGINE_TIMER || process->engine == WIRE_ENGINE_ITIMER;
}

bool poller_read_clocks(struct thread *thread)
{
	struct poll_state *polled = &thread->polled;
	struct schedule schedule;
	enum reading reading = read_schedule(thread, &schedule);
	if (reading != READ)
		return reading != GONE;
	read_name(thread);
	if (polled->is_asleep && schedule.timeslices == polled->schedule.timeslices)
		return true;
	if (!thread->process->has_wall && schedule.timeslices == polled->schedule.timeslices &&
	    schedule.cpu_ns == polled->schedule.cpu_ns)
		polled->asleep_ns += thread->process->os->now_ns() - thread->reconciled_ns;
	else
		note_waking(polled);
	polled->is_asleep = false;
	run_queue_take_schedule(thread, &schedule);
	thread->account.is_starved =
		is_sampled_by_kernel_tick(thread->process) && waker_attend(thread, &schedule);
	if (thread->process->has_wall) {
		run_queue_sort_waits(thread);
		thread->sleeps = polled->status.sleeps;
	}
	return true;
}

struct search {
	struct process *process;
	int64_t now_ns;
};

static void add_if_unknown(void *context, int tid)
{
	const struct search *search = context;
	struct process *process = search->process;
	uint32_t own_tid = is_in_inner_namespace(process) ? procfs_own_tid(process->procfs_pid, tid)
							  : (uint32_t)tid;
	if (!own_tid || thread_find(process, own_tid))
		return;
	struct thread *thread = thread_begin(process, own_tid, search->now_ns, -1);
	thread->task.tid = tid;
	read_name(thread);
}

void poller_find_threads(struct process *process, int64_t now_ns)
{
	enum { LIST_SHARE = 500, FEW_TO_LIST = 100 };
	struct duty_cycle *lists = &process->poll_rate.lists;
	size_t count = process->procfs_pid ? process->os->count_threads(process->procfs_pid) : 0;
	if (count <= HASH_COUNT(process->threads) ||
	    (count > FEW_TO_LIST && !duty_cycle_allows(lists, now_ns, LIST_SHARE)))
		return;
	int64_t before_ns = process->os->own_cpu_ns();
	process->os->list_threads(process->procfs_pid, add_if_unknown,
				  &(struct search){ process, now_ns });
	*lists = (struct duty_cycle){ now_ns, process->os->own_cpu_ns() - before_ns };
}
