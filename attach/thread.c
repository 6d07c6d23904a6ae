#include "attach/thread.h"

#include "attach/process_facts.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum {
	MAX_STACK_COPY = 256 * 1024,
	AUDIT_PERIODS = 3,
	/* A tap is poor once so many ticks, and such a share of the recent ones, were. */
	POOR_PERIODS = 3,
	POOR_SHARE = 10,
	RECENT_PERIODS = 100,
	MAX_WEIGHT_ROUNDS = 4, /* A look that comes later than this stands for no more. */
};
#define IDLE_NS (250 * MILLISECOND_NS)
#define RETRY_NS (100 * MILLISECOND_NS)
#define STOPPING_NS (2 * SECOND_NS) /* So that phases do not each begin with ticks missed. */
#define STALE_CLOCK_NS (10 * MILLISECOND_NS)
#define WAKING_NS (50 * MICROSECOND_NS) /* From taking a CPU to reading the clock. */
#define COST_OF_SLEEP_NS (5 * MICROSECOND_NS)

static bool uses_stops(const struct runner *runner)
{
	enum attach_engine engine = runner->image->plan->engine;
	return engine == ATTACH_PTRACE ||
	       (engine == ATTACH_AUTO &&
		runner->looked_ns < MAX(runner->stops_until_ns, runner->no_tap_until_ns));
}

static void send_sample(struct runner *runner, const struct snapshot *snapshot, int64_t weight_ns)
{
	layout_expect(&runner->image->layout, snapshot->registers.pc);
	feed_sample(&runner->image->feed, runner->own_tid, snapshot, weight_ns);
}

static void take_tick(void *context, const struct snapshot *tick)
{
	struct runner *runner = context;
	struct snapshot snapshot = *tick;
	int64_t weight_ns = runner->image->plan->period_ns;
	uint64_t sp = snapshot.stack.address, end = layout_stack_end(&runner->image->layout, sp);
	if (end > sp + TAP_STACK_COPY)
		runner->audit.cut_ns += weight_ns;
	else if (end)
		snapshot.stack.size = MIN(snapshot.stack.size, end - sp);
	if (runner->first_weight_ns)
		weight_ns = runner->first_weight_ns;
	else
		runner->audit.shown_ns += weight_ns;
	runner->first_weight_ns = 0;
	if (!uses_stops(runner))
		send_sample(runner, &snapshot, weight_ns);
}

/* The tap's own clock runs on while a hypervisor has taken the CPU, and the scheduler's may be a
 * tick old. The kernel's part in going to sleep is charged to the sleeps by the collector. */
static int64_t find_tapped_time(struct runner *runner)
{
	struct tick_audit *audit = &runner->audit;
	int64_t clock_ns = tap_read_clock(runner->tap);
	int64_t time_ns = MIN(clock_ns - audit->clock_ns,
			      runner->schedule.cpu_ns - audit->cpu_ns + STALE_CLOCK_NS / 2);
	if (runner->image->plan->has_wall)
		time_ns -= (runner->schedule.arrivals - audit->arrivals) * COST_OF_SLEEP_NS;
	audit->clock_ns = clock_ns;
	return MAX(0, time_ns);
}

static void audit_ticks(struct runner *runner)
{
	struct tick_audit *audit = &runner->audit;
	int64_t period_ns = runner->image->plan->period_ns;
	int64_t time_ns = taps_see_kernel() ? audit->shown_ns : find_tapped_time(runner);
	audit->missed_ns = MAX(-period_ns, audit->missed_ns + time_ns - audit->shown_ns);
	int64_t missed_ns = MAX(0, audit->missed_ns) / period_ns * period_ns;
	audit->missed_ns -= missed_ns;
	if (missed_ns && !uses_stops(runner))
		feed_kernel_time(&runner->image->feed, runner->own_tid, missed_ns);

	audit->recent_ns += time_ns;
	audit->recent_poor_ns += missed_ns + audit->cut_ns;
	if (audit->recent_poor_ns >= POOR_PERIODS * MAX(period_ns, MILLISECOND_NS) &&
	    audit->recent_poor_ns * POOR_SHARE >= audit->recent_ns)
		runner->stops_until_ns = runner->looked_ns + STOPPING_NS;
	if (audit->recent_ns > RECENT_PERIODS * MAX(period_ns, MILLISECOND_NS)) {
		audit->recent_ns /= 2;
		audit->recent_poor_ns /= 2;
	}
	audit->shown_ns = audit->cut_ns = 0;
	audit->cpu_ns = runner->schedule.cpu_ns;
	audit->arrivals = runner->schedule.arrivals;
}

static void drain(struct runner *runner)
{
	int64_t lost_ns =
		(int64_t)tap_drain(runner->tap, take_tick, runner) * runner->image->plan->period_ns;
	runner->audit.shown_ns += lost_ns;
	if (lost_ns && !uses_stops(runner))
		ring_count_loss(&runner->image->feed.ring, runner->own_tid, lost_ns);
}

static void drop_tap(struct runner *runner)
{
	if (!runner->tap)
		return;
	drain(runner);
	audit_ticks(runner);
	tap_close(runner->tap);
	runner->tap = NULL;
}

enum activity { NOT_COMPUTING, ON_CPU, PREEMPTED, PREEMPTED_OR_WOKEN };

/* Computing is using a CPU, or having lost it since the last look, most likely to us. A thread that
 * has been woken is still in its sleep, as far as the stack goes. */
static enum activity find_activity(struct runner *runner, bool has_run)
{
	struct task_status before = runner->status, *now = &runner->status;
	if (!task_read_status(&runner->task, now))
		return NOT_COMPUTING;
	runner->own_sleeps = MAX(0, now->sleeps - runner->traps);
	if (now->state != 'R')
		return NOT_COMPUTING;
	if (runner->schedule.arrivals > now->sleeps + now->preemptions)
		return ON_CPU;
	if (!has_run || now->preemptions == before.preemptions)
		return NOT_COMPUTING;
	return now->sleeps > before.sleeps ? PREEMPTED_OR_WOKEN : PREEMPTED;
}

/* A look that finds a thread computing stands for the time since the last one. */
static void open_tap(struct runner *runner, bool has_run, int64_t gap_ns)
{
	struct image *image = runner->image;
	bool at_once = find_activity(runner, has_run) != NOT_COMPUTING;
	runner->tap = tap_open(runner->task.tid, image->plan->period_ns, at_once);
	runner->first_weight_ns = at_once ? gap_ns : 0;
	runner->audit = (struct tick_audit){ .cpu_ns = runner->schedule.cpu_ns,
					     .arrivals = runner->schedule.arrivals };
	if (runner->tap || errno == ESRCH)
		return;
	runner->no_tap_until_ns = runner->looked_ns + RETRY_NS;
	if (image->plan->engine != ATTACH_PERF || image->has_warned || errno == EACCES)
		return; /* The last is what a thread on its way out gives. */
	feed_warning(&image->feed,
		     "perf refused some threads, so they were not sampled; "
		     "raise the limits of locked memory and open files (ulimit -l, -n)");
	image->has_warned = true;
}

static bool is_kernels_worker(struct runner *runner)
{
	if (!runner->knows_kind)
		runner->is_kernels_worker =
			thread_is_kernels_worker(runner->task.pid, runner->task.tid);
	runner->knows_kind = true;
	return runner->is_kernels_worker;
}

static void request_stop(struct runner *runner, bool has_run, int64_t gap_ns, int64_t round_ns)
{
	int64_t stride = MAX(1, runner->image->plan->period_ns / round_ns);
	enum activity activity = find_activity(runner, has_run);
	if (activity == NOT_COMPUTING)
		return;
	if (is_kernels_worker(runner)) { /* A stop would cut its work short, and show no stack. */
		feed_kernel_time(&runner->image->feed, runner->own_tid, gap_ns);
		return;
	}
	if (stop_is_pending(runner->task.tid)) { /* It waits for the end of a long system call. */
		runner->stop.weight_ns += gap_ns;
		return;
	}
	if (random() % stride != 0)
		return;
	runner->stop = (struct stop_in_hand){ .weight_ns = stride * gap_ns,
					      .look_ns = runner->looked_ns,
					      .waited_ns = runner->schedule.waited_ns,
					      .was_on_cpu = activity == ON_CPU,
					      .may_have_slept = activity == PREEMPTED_OR_WOKEN };
	if (!stop_request(runner->image->pid, runner->task.tid))
		runner->stops_until_ns = 0;
}

bool runner_look(struct runner *runner, int64_t now_ns, int64_t round_ns)
{
	struct schedule before = runner->schedule;
	if (!task_read_schedule(&runner->task, &runner->schedule))
		return false;
	const struct attach_plan *plan = runner->image->plan;
	int64_t gap_ns = MAX(1, MIN(now_ns - runner->looked_ns, MAX_WEIGHT_ROUNDS * round_ns));
	bool has_run = runner->schedule.cpu_ns != before.cpu_ns ||
		       runner->schedule.arrivals != before.arrivals;
	if (runner->tap)
		drain(runner);
	runner->looked_ns = now_ns;
	runner->own_sleeps = -1;
	runner->ran_ns = has_run ? now_ns : runner->ran_ns;
	if (runner_is_idle(runner, now_ns))
		drop_tap(runner);
	if (now_ns - runner->ran_ns > STALE_CLOCK_NS)
		return true;

	if (runner->tap && runner->schedule.cpu_ns - runner->audit.cpu_ns >=
				   AUDIT_PERIODS * MAX(plan->period_ns, MILLISECOND_NS))
		audit_ticks(runner);
	if (!runner->tap && plan->engine != ATTACH_PTRACE && now_ns >= runner->no_tap_until_ns)
		open_tap(runner, has_run, gap_ns);
	if (uses_stops(runner))
		request_stop(runner, has_run, gap_ns, round_ns);
	return true;
}

bool runner_is_idle(const struct runner *runner, int64_t now_ns)
{
	return now_ns - runner->ran_ns > IDLE_NS;
}

/* Whether the thread was on a CPU until the look began. Other tasks tend to get their turn at
 * certain system calls, so the places where threads wait for one are no fair sample. */
static bool is_fair_sample(struct runner *runner, const struct snapshot *snapshot)
{
	const struct stop_in_hand *stop = &runner->stop;
	struct schedule now;
	if (stop->was_on_cpu)
		return true;
	return !(snapshot->kernel_work && stop->may_have_slept) &&
	       task_read_schedule(&runner->task, &now) &&
	       now.waited_ns - stop->waited_ns <=
		       clock_ns(CLOCK_MONOTONIC) - stop->look_ns + WAKING_NS;
}

void runner_take_stop(struct runner *runner, struct stopped_thread *stopped)
{
	static uint8_t bytes[MAX_STACK_COPY];
	struct image *image = runner->image;
	struct snapshot *snapshot = &stopped->snapshot;
	uint64_t sp = snapshot->registers.value[DW_SP], end = layout_stack_end(&image->layout, sp);
	size_t wanted = end ? MIN(end - sp + RED_ZONE, sizeof bytes) : TAP_STACK_COPY;
	ssize_t size = is_fair_sample(runner, snapshot)
			       ? pread(image->memory_fd, bytes, wanted, (off_t)(sp - RED_ZONE))
			       : 0;
	stop_release(stopped);
	feed_name_engine(&image->feed, ATTACH_PTRACE);
	snapshot->stack = (struct stack_copy){ sp - RED_ZONE, MAX(size, 0), bytes };
	runner->status.sleeps += stopped->trap_count;
	runner->traps += stopped->trap_count;
	if (size != 0)
		send_sample(runner, snapshot, runner->stop.weight_ns);
}

void runner_close(struct runner *runner)
{
	drop_tap(runner);
	task_close(&runner->task);
}
