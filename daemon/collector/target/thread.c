#include "daemon/collector/target/thread.h"

#include "common/cleanup.h"
#include "common/protocol/markers.h"
#include "daemon/collector/target/labels.h"

static size_t thread_count;

size_t threads_in_all(void)
{
	return thread_count;
}

int64_t thread_spacing_ns(const struct thread *thread)
{
	const struct stratum *stratum = awake_stratum(thread);
	return stratum ? (int64_t)(strata_pace_ns(thread->process->period_ns) * stratum->root) : 0;
}

struct thread *thread_find(struct process *process, uint32_t tid)
{
	struct thread *thread;
	HASH_FIND(hh, process->threads, &tid, sizeof tid, thread);
	return thread;
}

static void copy_name(char to[WIRE_NAME_SIZE], const char from[WIRE_NAME_SIZE])
{
	memcpy(memset(to, 0, WIRE_NAME_SIZE), from, strnlen(from, WIRE_NAME_SIZE - 1));
}

/* A thread is born with its creator's name, so its second holds for all of its life. */
void thread_set_name(struct thread *thread, const char name[WIRE_NAME_SIZE])
{
	enum { USUAL_NAMES = 2 };
	char *kept = thread->account.key.thread;
	if (!name[0] || strncmp(kept, name, WIRE_NAME_SIZE - 1) == 0)
		return;
	if (thread->names == USUAL_NAMES)
		account_keep_names(&thread->account);
	else
		thread->names++;
	copy_name(kept, name);
}

/* By now it may be asleep under another, which the polls keep up with. */
void thread_set_tick_name(struct thread *thread, const char name[WIRE_NAME_SIZE])
{
	copy_name(thread->tick_name, name);
	if (!thread->account.is_renamed_often)
		thread_set_name(thread, name);
}

struct thread *thread_begin(struct process *process, uint32_t tid, int64_t time_ns, int64_t cpu_ns)
{
	struct thread *thread = thread_find(process, tid);
	if (thread) {
		thread_reconcile(thread, time_ns, RECONCILE_FINAL);
		thread_free(thread);
	}
	thread = xcalloc(1, sizeof *thread);
	thread->tid = tid;
	thread->process = process;
	thread->task = task_of(process->procfs_pid, 0);
	thread->began_ns = thread->reconciled_ns = time_ns;
	thread->cpu_at_begin_ns = cpu_ns;
	thread->sleeps = thread->sleeps_when_reconciled = -1;
	thread->polled.sorted_wait_ns = -1;
	thread->polled.scheduled_ns = time_ns;
	thread->polled.clock_ns = process->poll_rate.clock_ns;
	const char *program = process->origin->program;
	thread->stratum_key = hash_bytes(tid == process->own_pid, program, strlen(program));
	thread->account = (struct account){
		.has_wall = process->has_wall,
		.recording = process->recording,
		.key = { .origin = process->origin, .tid = thread_label(process, tid) },
	};
	HASH_ADD(hh, process->threads, tid, sizeof tid, thread);
	awake_add(thread);
	poll_rate_note_activity(&process->poll_rate);
	thread_count++;
	return thread;
}

void thread_take_cpu_clock(struct thread *thread, int64_t cpu_ns)
{
	if (thread->cpu_at_begin_ns < 0)
		thread->cpu_at_begin_ns = MAX(0, cpu_ns - thread->cpu_ns);
	thread->cpu_ns = MAX(0, cpu_ns - thread->cpu_at_begin_ns);
}

void thread_take_report(struct thread *thread, const struct wire_thread *report)
{
	thread_set_name(thread, report->name);
	if (report->cpu_ns >= 0)
		thread_take_cpu_clock(thread, report->cpu_ns);
	thread->sleeps = report->sleeps;
	*(report->header.type == WIRE_THREAD_BEGIN ? &thread->first_preemptions
						   : &thread->last_preemptions) =
		report->preemptions;
	thread->stack_top = report->stack_top;
	thread->root_sp = report->root_sp;
	/* The place in its page is the same wherever a program is loaded. */
	if (report->header.type == WIRE_THREAD_BEGIN && report->routine && !thread->polled.job)
		awake_move(thread, scramble(thread->stratum_key + report->routine % getpagesize()));
}

static void add_tick(struct thread *thread, struct entry tick)
{
	awake_resume_polling(thread);
	thread->cpu_ns += tick.time_ns;
	thread->polled.backoff_ns = 0;
	thread->starvation.ticked_ns += tick.time_ns;
	copy_name(tick.name, thread->tick_name);
	account_add(&thread->account, tick);
}

void thread_add_tick(struct thread *thread, struct stack *stack, int state, int64_t weight_ns,
		     struct interval when)
{
	struct entry tick = entry_of(stack, state, 1, weight_ns, when);
	tick.is_paused = !stack;
	tick.labels = stack ? labels_of_tick(thread->process, thread->tid) : NULL;
	add_tick(thread, tick);
}

void thread_add_loss(struct thread *thread, int64_t weight_ns)
{
	AUTO_STACK struct stack *marker = stack_of_marker(MARKER_LOST);
	add_tick(thread, entry_of(marker, STATE_COMPUTING, 1, weight_ns,
				  moment(thread->process->os->now_ns())));
}

/* One that has never been polled may have been passed over all its life. */
static int64_t widest_poll_ns(const struct thread *thread)
{
	int64_t widest_ns = MAX(thread->polled.spacing_ns, thread->process->poll_rate.widest_ns);
	bool is_thinned = thread->polled.schedule.timeslices
				  ? thread_is_thinned(thread)
				  : process_is_thinned_at(thread->process, widest_ns);
	return is_thinned ? widest_ns : 0;
}

void thread_reconcile(struct thread *thread, int64_t now_ns, enum reconcile_reason reason)
{
	if (thread->is_finished)
		return;
	awake_resume_polling(thread);
	thread->polled.spacing_ns = MAX(thread->polled.spacing_ns, thread_spacing_ns(thread));
	struct totals totals = {
		.now_ns = now_ns,
		.life_ns = MAX(0, now_ns - thread->began_ns),
		.cpu_ns = thread->cpu_ns,
		.sleeps = thread->sleeps_when_reconciled >= 0 &&
					  thread->sleeps >= thread->sleeps_when_reconciled
				  ? MIN(thread->sleeps - thread->sleeps_when_reconciled, INT32_MAX)
				  : -1,
		.preemptions =
			thread->first_preemptions && thread->last_preemptions
				? (int64_t)(thread->last_preemptions - thread->first_preemptions)
				: -1,
		.cost_of_sleep_ns = thread->process->os->cost_of_sleep_ns(),
		.is_running = !thread->polled.is_asleep,
	};
	thread->reconciled_ns = now_ns;
	thread->account.period_ns = thread->process->period_ns;
	thread->account.poll_ns =
		MAX(thread->process->poll_rate.round_ns, thread->polled.spacing_ns);
	thread->account.widest_poll_ns = widest_poll_ns(thread);
	thread->account.lacks_stacks = thread->process->lacks_stacks;
	if (account_reconcile(&thread->account, &totals, reason)) {
		if (thread->sleeps >= 0)
			thread->sleeps_when_reconciled = thread->sleeps;
		thread->sleeps = -1;
		thread->polled.ahead_ns = 0;
		thread->polled.spacing_ns = thread_spacing_ns(thread);
	}
	if (reason != RECONCILE_FINAL)
		return;
	thread->is_finished = true;
	task_close(&thread->task);
	free(TAKE(thread->polled.set));
	wait_tags_release(&thread->polled.wait.tags);
	thread->polled.wait = thread->polled.ended_wait = (struct wait){ 0 };
	for (size_t i = 0; i < COUNT_OF(thread->polled.sleeps); i++)
		stack_clear(&thread->polled.sleeps[i].stack);
}

void thread_end(struct thread *thread, int64_t time_ns)
{
	thread_reconcile(thread, time_ns, RECONCILE_FINAL);
	thread->missed_ns = 0;
	if (thread->tid != thread->process->own_pid)
		thread_free(thread);
}

void thread_free(struct thread *thread)
{
	HASH_DEL(thread->process->threads, thread);
	awake_remove(thread);
	thread_count--;
	free(thread);
}
