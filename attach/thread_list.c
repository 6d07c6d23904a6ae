#include "attach/thread_list.h"

#include <stdio.h>

enum {
	FEW_THREADS = 32, /* Up to here, all are looked at in every round. */
	/* The shares of the time that each chore may take. */
	CLOCK_SHARE = 200,
	LIST_SHARE = 20,
	SWEEP_SHARE = 50,
};
#define WORTH_A_SWEEP_NS MILLISECOND_NS
#define STALE_CLOCK_NS (10 * MILLISECOND_NS)
#define BRIEF_LIFE_NS \
	(4 * MILLISECOND_NS) /* The collector pools the threads that are this brief. */

struct enrolled {
	int tid;
	struct runner runner;
	char name[WIRE_NAME_SIZE];
	unsigned looks;
	bool is_active, has_gone;
	UT_hash_handle hh;
};

static struct enrolled *find(const struct roster *roster, int tid)
{
	struct enrolled *thread;
	HASH_FIND_INT(roster->all, &tid, thread);
	return thread;
}

struct runner *roster_find(const struct roster *roster, int tid)
{
	struct enrolled *thread = find(roster, tid);
	return thread ? &thread->runner : NULL;
}

static struct wire_thread report_of(const struct roster *roster, const struct enrolled *thread,
				    enum wire_type type)
{
	struct wire_thread report = { .header.type = type,
				      .tid = thread->runner.own_tid,
				      .time_ns = thread->runner.looked_ns,
				      .cpu_ns = thread->runner.schedule.cpu_ns,
				      .sleeps = -1,
				      .root_sp = thread->tid == roster->image->pid
							 ? roster->first_sp
							 : 0 };
	memcpy(report.name, thread->name, sizeof report.name);
	return report;
}

static void activate(struct roster *roster, struct enrolled *thread)
{
	thread->is_active = true;
	ARRAY_PUSH(roster->active, thread);
}

/* NULL if it has gone already. */
static struct enrolled *enrol(struct roster *roster, int tid, struct task_status *status)
{
	int pid = roster->image->pid;
	struct enrolled thread = {
		.tid = tid, .runner = { .image = roster->image, .task = task_of(pid, tid) }
	};
	struct runner *runner = &thread.runner;
	runner->own_tid = roster->has_inner_ids ? procfs_own_tid(pid, tid) : (uint32_t)tid;
	if (!runner->own_tid || !task_read_schedule(&runner->task, &runner->schedule) ||
	    !task_read_status(&runner->task, status) ||
	    !task_read_name(&runner->task, thread.name)) {
		task_close(&runner->task);
		return NULL;
	}
	runner->looked_ns = clock_ns(CLOCK_MONOTONIC);
	struct enrolled *kept = xmemdup(&thread, sizeof thread);
	HASH_ADD_INT(roster->all, tid, kept);
	activate(roster, kept);
	return kept;
}

struct opening {
	struct roster *roster;
	bool is_young;
};

static void enrol_old(void *context, int tid)
{
	const struct opening *opening = context;
	struct roster *roster = opening->roster;
	struct task_status status;
	struct enrolled *thread = enrol(roster, tid, &status);
	if (!thread || status.state == 'Z')
		return;
	thread->runner.ran_ns = status.state == 'R' ? thread->runner.looked_ns : 0;
	struct wire_thread report = report_of(roster, thread, WIRE_THREAD_BEGIN);
	report.sleeps = status.sleeps;
	report.header.flags = !opening->is_young	  ? WIRE_THREAD_RESUMED
			      : tid == roster->image->pid ? WIRE_THREAD_FIRST
							  : 0;
	feed_thread(&roster->image->feed, &report);
}

static void enrol_new(void *context, int tid)
{
	struct roster *roster = context;
	struct task_status status;
	struct enrolled *thread = find(roster, tid) ? NULL : enrol(roster, tid, &status);
	if (!thread)
		return;
	struct runner *runner = &thread->runner;
	/* One that has never slept is as old as its clocks say. */
	int64_t age_ns = MAX(runner->schedule.cpu_ns + runner->schedule.waited_ns,
			     status.sleeps ? (runner->looked_ns - roster->listed_ns) / 2 : 0);
	struct wire_thread report = report_of(roster, thread, WIRE_THREAD_BEGIN);
	report.time_ns -= age_ns;
	report.cpu_ns = report.sleeps = 0;
	feed_thread(&roster->image->feed, &report);
	runner->schedule = (struct schedule){ 0 };
	runner->looked_ns = roster->listed_ns;
}

/* It may fall behind the threads' clocks, which are read later, but is never ahead of them. */
static void read_process_clock(struct roster *roster)
{
	pace_begin(&roster->clock_pace);
	int64_t time_ns = clock_ns(roster->clock); /* 0 once the process has gone. */
	roster->process_ns = MAX(roster->process_ns, time_ns);
	pace_end(&roster->clock_pace);
}

void roster_open(struct roster *roster, struct image *image, uint64_t first_sp, bool is_young)
{
	*roster = (struct roster){
		.image = image,
		.first_sp = first_sp,
		.has_inner_ids = procfs_own_tid(image->pid, image->pid) != (uint32_t)image->pid,
		.listed_ns = clock_ns(CLOCK_MONOTONIC),
	};
	clock_getcpuclockid(image->pid, &roster->clock);
	procfs_list_threads(image->pid, enrol_old, &(struct opening){ roster, is_young });
	read_process_clock(roster);
	roster->explained_ns = roster->process_ns;
	roster->attended_ns = clock_ns(CLOCK_MONOTONIC);
}

/* Its clock cannot be read any more, but the process's has its last stretch. */
static struct wire_thread last_report(struct roster *roster, struct enrolled *thread,
				      int64_t now_ns)
{
	struct wire_thread report = report_of(roster, thread, WIRE_THREAD_END);
	report.time_ns = MAX(report.time_ns, thread->is_active ? 0 : roster->complete_ns);
	int64_t gap_ns = now_ns - report.time_ns, tail_ns = 0;
	if (thread->is_active)
		tail_ns = MAX(0, MIN(roster->process_ns - roster->explained_ns,
				     gap_ns + STALE_CLOCK_NS / 2));
	roster->explained_ns += tail_ns;
	report.cpu_ns += tail_ns;
	report.sleeps = thread->runner.own_sleeps;
	report.time_ns += thread->runner.ran_ns == thread->runner.looked_ns ? MIN(tail_ns, gap_ns)
									    : gap_ns / 2;
	return report;
}

static void dismiss(struct roster *roster, struct enrolled *thread, int64_t now_ns)
{
	runner_close(&thread->runner);
	struct wire_thread report = last_report(roster, thread, now_ns);
	feed_thread(&roster->image->feed, &report);
	if (roster->all)
		HASH_DEL(roster->all, thread);
	free(thread);
}

static void look(struct roster *roster, struct enrolled *thread, int64_t now_ns, int64_t round_ns)
{
	struct runner *runner = &thread->runner;
	int64_t before_ns = runner->schedule.cpu_ns;
	thread->has_gone = !runner_look(runner, now_ns, round_ns);
	roster->explained_ns += runner->schedule.cpu_ns - before_ns;
	/* Threads name themselves early on. The collector keeps up with those that last. */
	if (++thread->looks <= 16 && (thread->looks & (thread->looks - 1)) == 0)
		task_read_name(&runner->task, thread->name);
}

/* Returns whether any has run. */
static bool look_at_active(struct roster *roster, size_t first, int64_t now_ns, int64_t round_ns)
{
	bool any_ran = false;
	for (size_t i = first; i < roster->active.count; i++) {
		look(roster, roster->active.items[i], now_ns, round_ns);
		any_ran |= roster->active.items[i]->runner.ran_ns == now_ns;
	}
	size_t kept = first;
	for (size_t i = first; i < roster->active.count; i++) {
		struct enrolled *thread = roster->active.items[i];
		if (thread->has_gone)
			dismiss(roster, thread, now_ns);
		else if (HASH_COUNT(roster->all) > FEW_THREADS &&
			 runner_is_idle(&thread->runner, now_ns))
			thread->is_active = false;
		else
			roster->active.items[kept++] = thread;
	}
	roster->active.count = kept;
	return any_ran;
}

static void sweep_idle(struct roster *roster, int64_t now_ns, int64_t round_ns)
{
	pace_begin(&roster->sweep_pace);
	struct enrolled *thread, *next;
	HASH_ITER(hh, roster->all, thread, next) {
		if (thread->is_active)
			continue;
		look(roster, thread, now_ns, round_ns);
		if (thread->has_gone)
			dismiss(roster, thread, now_ns);
		else if (!runner_is_idle(&thread->runner, now_ns))
			activate(roster, thread);
	}
	pace_end(&roster->sweep_pace);
}

/* False if there are new threads that it is too early to look for. */
static bool find_new(struct roster *roster, size_t count, int64_t now_ns, int64_t round_ns)
{
	if (count > HASH_COUNT(roster->all)) {
		if (count > FEW_THREADS && !pace_allows(&roster->list_pace, now_ns, LIST_SHARE))
			return false;
		size_t first = roster->active.count;
		pace_begin(&roster->list_pace);
		procfs_list_threads(roster->image->pid, enrol_new, roster);
		pace_end(&roster->list_pace);
		look_at_active(roster, first, now_ns, round_ns);
	}
	roster->listed_ns = now_ns;
	return true;
}

/* The collector spreads this time over the samples of the brief threads that were seen. */
static void report_unseen_threads(struct roster *roster, int64_t now_ns)
{
	while (roster->process_ns - roster->explained_ns >= WORTH_A_SWEEP_NS) {
		int64_t life_ns = MIN(roster->process_ns - roster->explained_ns, BRIEF_LIFE_NS);
		struct wire_thread report = { .header.type = WIRE_THREAD_BEGIN,
					      .time_ns = now_ns - life_ns,
					      .name = "[brief threads]" };
		feed_thread(&roster->image->feed, &report);
		report.header.type = WIRE_THREAD_END;
		report.time_ns = now_ns;
		report.cpu_ns = life_ns;
		feed_thread(&roster->image->feed, &report);
		roster->explained_ns += life_ns;
	}
}

bool roster_attend(struct roster *roster, int64_t now_ns, int64_t round_ns)
{
	if (HASH_COUNT(roster->all) <= FEW_THREADS ||
	    pace_allows(&roster->clock_pace, now_ns, CLOCK_SHARE))
		read_process_clock(roster);
	roster->attended_ns = now_ns;
	bool any_ran = look_at_active(roster, 0, now_ns, round_ns);
	size_t count = procfs_count_threads(roster->image->pid);
	if (count == HASH_COUNT(roster->all))
		roster->complete_ns = now_ns;
	bool knows_all = find_new(roster, count, now_ns, round_ns);
	if ((roster->process_ns - roster->explained_ns >= WORTH_A_SWEEP_NS ||
	     count < HASH_COUNT(roster->all)) &&
	    pace_allows(&roster->sweep_pace, now_ns, SWEEP_SHARE)) {
		sweep_idle(roster, now_ns, round_ns);
		if (knows_all && count <= HASH_COUNT(roster->all))
			report_unseen_threads(roster, now_ns);
	}
	return any_ran;
}

void roster_close(struct roster *roster, enum wire_type last_word)
{
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	struct wire_thread report = { .header.type = last_word, .tid = UINT32_MAX, .cpu_ns = -1 };
	for (struct enrolled *thread = roster->all; thread; thread = thread->hh.next)
		runner_close(&thread->runner);
	/* The clocks of an image that has gone end where they were last read. */
	struct enrolled *first = find(roster, roster->image->pid);
	if (first && last_word == WIRE_EXEC)
		report = report_of(roster, first, last_word);
	report.time_ns = last_word == WIRE_EXEC ? roster->attended_ns : now_ns;
	feed_thread(&roster->image->feed, &report);
	HASH_FREE_ALL(roster->all, free);
	free(roster->active.items);
}
