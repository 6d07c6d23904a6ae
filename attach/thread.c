#include "attach/thread.h"

#include "attach/process_facts.h"
#include "attach/script.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum {
	MAX_STACK_COPY = 256 * 1024,
	AUDIT_PERIODS = 3,
	/* A perf event is poor once so many ticks, and such a share of the recent ones, were. */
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

static bool uses_stops(const struct attached_thread *attached_thread)
{
	enum attach_engine engine = attached_thread->image->plan->engine;
	bool needs_them = script_is_wanted(&attached_thread->image->record_writer) &&
			  !attached_thread->refuses_stops;
	return engine == ATTACH_PTRACE || (engine == ATTACH_AUTO && needs_them) ||
	       (engine == ATTACH_AUTO &&
		attached_thread->polled_ns < MAX(attached_thread->stops_until_ns,
						 attached_thread->no_perf_event_until_ns));
}

static void send_sample(struct attached_thread *attached_thread, const struct snapshot *snapshot,
			int64_t weight_ns)
{
	layout_expect(&attached_thread->image->layout, snapshot->registers.pc);
	record_writer_sample(&attached_thread->image->record_writer, attached_thread->own_tid,
			     snapshot, weight_ns);
}

static void take_tick(void *context, const struct snapshot *tick)
{
	struct attached_thread *attached_thread = context;
	struct snapshot snapshot = *tick;
	int64_t weight_ns = attached_thread->image->plan->period_ns;
	uint64_t sp = snapshot.stack.address,
		 end = layout_stack_end(&attached_thread->image->layout, sp);
	if (end > sp + PERF_STACK_COPY)
		attached_thread->audit.cut_ns += weight_ns;
	else if (end)
		snapshot.stack.size = MIN(snapshot.stack.size, end - sp);
	if (attached_thread->first_weight_ns)
		weight_ns = attached_thread->first_weight_ns;
	else
		attached_thread->audit.shown_ns += weight_ns;
	attached_thread->first_weight_ns = 0;
	static const struct script_stack unread = { .counts.end = SCRIPT_UNREADABLE };
	if (script_is_wanted(&attached_thread->image->record_writer))
		snapshot.script = &unread;
	if (!uses_stops(attached_thread))
		send_sample(attached_thread, &snapshot, weight_ns);
}

/* The perf event's own clock runs on while a hypervisor has taken the CPU, and the scheduler's may
 * be a tick old. The kernel's part in going to sleep is charged to the sleeps by the collector. */
static int64_t find_tapped_time(struct attached_thread *attached_thread)
{
	struct tick_audit *audit = &attached_thread->audit;
	int64_t clock_ns = perf_event_read_clock(attached_thread->perf_event);
	int64_t time_ns =
		MIN(clock_ns - audit->clock_ns,
		    attached_thread->schedule.cpu_ns - audit->cpu_ns + STALE_CLOCK_NS / 2);
	if (attached_thread->image->plan->has_wall)
		time_ns -= (attached_thread->schedule.timeslices - audit->timeslices) *
			   COST_OF_SLEEP_NS;
	audit->clock_ns = clock_ns;
	return MAX(0, time_ns);
}

static void audit_ticks(struct attached_thread *attached_thread)
{
	struct tick_audit *audit = &attached_thread->audit;
	int64_t period_ns = attached_thread->image->plan->period_ns;
	int64_t time_ns =
		perf_engine_sees_kernel() ? audit->shown_ns : find_tapped_time(attached_thread);
	audit->missed_ns = MAX(-period_ns, audit->missed_ns + time_ns - audit->shown_ns);
	int64_t missed_ns = MAX(0, audit->missed_ns) / period_ns * period_ns;
	audit->missed_ns -= missed_ns;
	if (missed_ns && !uses_stops(attached_thread))
		record_writer_kernel_time(&attached_thread->image->record_writer,
					  attached_thread->own_tid, missed_ns);

	audit->recent_ns += time_ns;
	audit->recent_poor_ns += missed_ns + audit->cut_ns;
	if (audit->recent_poor_ns >= POOR_PERIODS * MAX(period_ns, MILLISECOND_NS) &&
	    audit->recent_poor_ns * POOR_SHARE >= audit->recent_ns)
		attached_thread->stops_until_ns = attached_thread->polled_ns + STOPPING_NS;
	if (audit->recent_ns > RECENT_PERIODS * MAX(period_ns, MILLISECOND_NS)) {
		audit->recent_ns /= 2;
		audit->recent_poor_ns /= 2;
	}
	audit->shown_ns = audit->cut_ns = 0;
	audit->cpu_ns = attached_thread->schedule.cpu_ns;
	audit->timeslices = attached_thread->schedule.timeslices;
}

static void drain(struct attached_thread *attached_thread)
{
	int64_t lost_ns =
		(int64_t)perf_event_drain(attached_thread->perf_event, take_tick, attached_thread) *
		attached_thread->image->plan->period_ns;
	attached_thread->audit.shown_ns += lost_ns;
	if (lost_ns && !uses_stops(attached_thread))
		ring_count_loss(&attached_thread->image->record_writer.ring,
				attached_thread->own_tid, lost_ns);
}

static void drop_perf_event(struct attached_thread *attached_thread)
{
	if (!attached_thread->perf_event)
		return;
	drain(attached_thread);
	audit_ticks(attached_thread);
	perf_event_close(attached_thread->perf_event);
	attached_thread->perf_event = NULL;
}

enum activity { NOT_COMPUTING, ON_CPU, PREEMPTED, PREEMPTED_OR_WOKEN };

/* Computing is using a CPU, or having lost it since the last look, most likely to us. A thread that
 * has been woken is still in its sleep, as far as the stack goes. */
static enum activity find_activity(struct attached_thread *attached_thread, bool has_run)
{
	struct task_status before = attached_thread->status, *now = &attached_thread->status;
	if (!task_read_status(&attached_thread->task, now))
		return NOT_COMPUTING;
	attached_thread->own_sleeps = MAX(0, now->sleeps - attached_thread->traps);
	if (now->state != 'R')
		return NOT_COMPUTING;
	if (attached_thread->schedule.timeslices > now->sleeps + now->preemptions)
		return ON_CPU;
	if (!has_run || now->preemptions == before.preemptions)
		return NOT_COMPUTING;
	return now->sleeps > before.sleeps ? PREEMPTED_OR_WOKEN : PREEMPTED;
}

/* A look that finds a thread computing stands for the time since the last one. */
static void open_perf_event(struct attached_thread *attached_thread, bool has_run, int64_t gap_ns)
{
	struct image *image = attached_thread->image;
	bool at_once = find_activity(attached_thread, has_run) != NOT_COMPUTING;
	attached_thread->perf_event =
		perf_event_open(attached_thread->task.tid, image->plan->period_ns, at_once);
	attached_thread->first_weight_ns = at_once ? gap_ns : 0;
	attached_thread->audit =
		(struct tick_audit){ .cpu_ns = attached_thread->schedule.cpu_ns,
				     .timeslices = attached_thread->schedule.timeslices };
	if (attached_thread->perf_event || errno == ESRCH)
		return;
	attached_thread->no_perf_event_until_ns = attached_thread->polled_ns + RETRY_NS;
	if (image->plan->engine != ATTACH_PERF || image->has_warned || errno == EACCES)
		return; /* The last is what a thread on its way out gives. */
	record_writer_warning(&image->record_writer,
			      "perf refused some threads, so they were not sampled; "
			      "raise the limits of locked memory and open files (ulimit -l, -n)");
	image->has_warned = true;
}

static bool is_kernels_worker(struct attached_thread *attached_thread)
{
	if (!attached_thread->knows_kind)
		attached_thread->is_kernels_worker = thread_is_kernels_worker(
			attached_thread->task.pid, attached_thread->task.tid);
	attached_thread->knows_kind = true;
	return attached_thread->is_kernels_worker;
}

static void request_stop(struct attached_thread *attached_thread, bool has_run, int64_t gap_ns,
			 int64_t round_ns)
{
	int64_t stride = MAX(1, attached_thread->image->plan->period_ns / round_ns);
	enum activity activity = find_activity(attached_thread, has_run);
	if (activity == NOT_COMPUTING)
		return;
	if (is_kernels_worker(
		    attached_thread)) { /* A stop would cut its work short, and show no stack. */
		record_writer_kernel_time(&attached_thread->image->record_writer,
					  attached_thread->own_tid, gap_ns);
		return;
	}
	if (stop_is_pending(
		    attached_thread->task.tid)) { /* It waits for the end of a long system call. */
		attached_thread->stop.weight_ns += gap_ns;
		return;
	}
	if (random() % stride != 0)
		return;
	attached_thread->stop =
		(struct stop_in_hand){ .weight_ns = stride * gap_ns,
				       .poll_ns = attached_thread->polled_ns,
				       .waited_ns = attached_thread->schedule.waited_ns,
				       .was_on_cpu = activity == ON_CPU,
				       .may_have_slept = activity == PREEMPTED_OR_WOKEN };
	attached_thread->refuses_stops =
		!stop_request(attached_thread->image->pid, attached_thread->task.tid);
	if (attached_thread->refuses_stops)
		attached_thread->stops_until_ns = 0;
}

bool attached_thread_poll(struct attached_thread *attached_thread, int64_t now_ns, int64_t round_ns)
{
	struct schedule before = attached_thread->schedule;
	if (!task_read_schedule(&attached_thread->task, &attached_thread->schedule))
		return false;
	const struct attach_plan *plan = attached_thread->image->plan;
	int64_t gap_ns =
		MAX(1, MIN(now_ns - attached_thread->polled_ns, MAX_WEIGHT_ROUNDS * round_ns));
	bool has_run = attached_thread->schedule.cpu_ns != before.cpu_ns ||
		       attached_thread->schedule.timeslices != before.timeslices;
	if (attached_thread->perf_event)
		drain(attached_thread);
	attached_thread->polled_ns = now_ns;
	attached_thread->own_sleeps = -1;
	attached_thread->ran_ns = has_run ? now_ns : attached_thread->ran_ns;
	if (attached_thread_is_idle(attached_thread, now_ns))
		drop_perf_event(attached_thread);
	if (now_ns - attached_thread->ran_ns > STALE_CLOCK_NS)
		return true;

	if (attached_thread->perf_event &&
	    attached_thread->schedule.cpu_ns - attached_thread->audit.cpu_ns >=
		    AUDIT_PERIODS * MAX(plan->period_ns, MILLISECOND_NS))
		audit_ticks(attached_thread);
	if (!attached_thread->perf_event && plan->engine != ATTACH_PTRACE &&
	    now_ns >= attached_thread->no_perf_event_until_ns)
		open_perf_event(attached_thread, has_run, gap_ns);
	if (uses_stops(attached_thread))
		request_stop(attached_thread, has_run, gap_ns, round_ns);
	return true;
}

bool attached_thread_is_idle(const struct attached_thread *attached_thread, int64_t now_ns)
{
	return now_ns - attached_thread->ran_ns > IDLE_NS;
}

/* Whether the thread was on a CPU until the look began. Other tasks tend to get their turn at
 * certain system calls, so the places where threads wait for one are no fair sample. */
static bool is_fair_sample(struct attached_thread *attached_thread, const struct snapshot *snapshot)
{
	const struct stop_in_hand *stop = &attached_thread->stop;
	struct schedule now;
	if (stop->was_on_cpu)
		return true;
	return !(snapshot->kernel_work && stop->may_have_slept) &&
	       task_read_schedule(&attached_thread->task, &now) &&
	       now.waited_ns - stop->waited_ns <=
		       clock_ns(CLOCK_MONOTONIC) - stop->poll_ns + WAKING_NS;
}

void attached_thread_take_stop(struct attached_thread *attached_thread,
			       struct stopped_thread *stopped)
{
	static uint8_t bytes[MAX_STACK_COPY];
	struct image *image = attached_thread->image;
	struct snapshot *snapshot = &stopped->snapshot;
	uint64_t sp = snapshot->registers.value[DW_SP], end = layout_stack_end(&image->layout, sp);
	size_t wanted = end ? MIN(end - sp + RED_ZONE, sizeof bytes) : PERF_STACK_COPY;
	ssize_t size = is_fair_sample(attached_thread, snapshot)
			       ? pread(image->memory_fd, bytes, wanted, (off_t)(sp - RED_ZONE))
			       : 0;
	if (size != 0)
		snapshot->script = script_of_stop(
			&image->record_writer, image->memory_fd,
			(struct script_reader){ .tid = attached_thread->own_tid,
						.sp = sp,
						.stack_top = end,
						.thread = &attached_thread->script_thread });
	snapshot->time_ns = clock_ns(CLOCK_MONOTONIC); /* The thread may now take our CPU. */
	stop_release(stopped);
	record_writer_name_engine(&image->record_writer, ATTACH_PTRACE);
	snapshot->stack = (struct stack_copy){ sp - RED_ZONE, MAX(size, 0), bytes };
	attached_thread->status.sleeps += stopped->trap_count;
	attached_thread->traps += stopped->trap_count;
	if (size != 0)
		send_sample(attached_thread, snapshot, attached_thread->stop.weight_ns);
}

void attached_thread_close(struct attached_thread *attached_thread)
{
	drop_perf_event(attached_thread);
	task_close(&attached_thread->task);
}
