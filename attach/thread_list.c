#include "attach/thread_list.h"
#include "common/hash_table.h"

#include <stdio.h>

enum {
	FEW_THREADS = 32, /* Up to here, all are looked at in every round. */
	/* Among more than the first, one that computes for less than this part of the time is left
	 * to the sweeps. */
	MANY_THREADS = 64,
	LIGHT_SHARE = 20,
	/* The shares of the time that each chore may take. */
	CLOCK_SHARE = 200,
	LIST_SHARE = 20,
	SWEEP_SHARE = 50,
};
#define WORTH_A_SWEEP_NS MILLISECOND_NS
#define JUDGED_AFTER_NS (50 * MILLISECOND_NS)
#define STALE_CLOCK_NS (10 * MILLISECOND_NS)
#define BRIEF_LIFE_NS \
	(4 * MILLISECOND_NS) /* The collector adds up the threads that are this brief. */

struct enrolled {
	int tid;
	struct attached_thread attached_thread;
	char name[WIRE_NAME_SIZE];
	unsigned polls;
	int64_t judged_ns, judged_cpu_ns;
	bool is_active, is_light, has_gone;
	UT_hash_handle hh;
};

static struct enrolled *find(const struct thread_list *thread_list, int tid)
{
	struct enrolled *thread;
	HASH_FIND_INT(thread_list->all, &tid, thread);
	return thread;
}

struct attached_thread *thread_list_find(const struct thread_list *thread_list, int tid)
{
	struct enrolled *thread = find(thread_list, tid);
	return thread ? &thread->attached_thread : NULL;
}

static struct wire_thread report_of(const struct thread_list *thread_list,
				    const struct enrolled *thread, enum wire_type type)
{
	struct wire_thread report = { .header.type = type,
				      .tid = thread->attached_thread.own_tid,
				      .time_ns = thread->attached_thread.polled_ns,
				      .cpu_ns = thread->attached_thread.schedule.cpu_ns,
				      .sleeps = -1,
				      .root_sp = thread->tid == thread_list->image->pid
							 ? thread_list->first_sp
							 : 0 };
	memcpy(report.name, thread->name, sizeof report.name);
	return report;
}

static void activate(struct thread_list *thread_list, struct enrolled *thread)
{
	thread->is_active = true;
	ARRAY_PUSH(thread_list->active, thread);
}

/* NULL if it has gone already. */
static struct enrolled *enrol(struct thread_list *thread_list, int tid, struct task_status *status)
{
	int pid = thread_list->image->pid;
	struct enrolled thread = { .tid = tid,
				   .attached_thread = { .image = thread_list->image,
							.task = task_of(pid, tid) } };
	struct attached_thread *attached_thread = &thread.attached_thread;
	attached_thread->own_tid =
		thread_list->has_inner_ids ? procfs_own_tid(pid, tid) : (uint32_t)tid;
	if (!attached_thread->own_tid ||
	    !task_read_schedule(&attached_thread->task, &attached_thread->schedule) ||
	    !task_read_status(&attached_thread->task, status) ||
	    !task_read_name(&attached_thread->task, thread.name)) {
		task_close(&attached_thread->task);
		return NULL;
	}
	attached_thread->polled_ns = thread.judged_ns = clock_ns(CLOCK_MONOTONIC);
	thread.judged_cpu_ns = attached_thread->schedule.cpu_ns;
	struct enrolled *kept = xmemdup(&thread, sizeof thread);
	HASH_ADD_INT(thread_list->all, tid, kept);
	activate(thread_list, kept);
	return kept;
}

struct opening {
	struct thread_list *thread_list;
	bool is_young;
};

static void enrol_old(void *context, int tid)
{
	const struct opening *opening = context;
	struct thread_list *thread_list = opening->thread_list;
	struct task_status status;
	struct enrolled *thread = enrol(thread_list, tid, &status);
	if (!thread || status.state == 'Z')
		return;
	thread->attached_thread.ran_ns =
		status.state == 'R' ? thread->attached_thread.polled_ns : 0;
	struct wire_thread report = report_of(thread_list, thread, WIRE_THREAD_BEGIN);
	report.sleeps = status.sleeps;
	report.header.flags = !opening->is_young	       ? WIRE_THREAD_RESUMED
			      : tid == thread_list->image->pid ? WIRE_THREAD_FIRST
							       : 0;
	record_writer_thread(&thread_list->image->record_writer, &report);
}

static void enrol_new(void *context, int tid)
{
	struct thread_list *thread_list = context;
	struct task_status status;
	struct enrolled *thread = find(thread_list, tid) ? NULL : enrol(thread_list, tid, &status);
	if (!thread)
		return;
	struct attached_thread *attached_thread = &thread->attached_thread;
	/* One that has never slept is as old as its clocks say. */
	int64_t age_ns =
		MAX(attached_thread->schedule.cpu_ns + attached_thread->schedule.waited_ns,
		    status.sleeps ? (attached_thread->polled_ns - thread_list->listed_ns) / 2 : 0);
	struct wire_thread report = report_of(thread_list, thread, WIRE_THREAD_BEGIN);
	report.time_ns -= age_ns;
	report.cpu_ns = report.sleeps = 0;
	record_writer_thread(&thread_list->image->record_writer, &report);
	attached_thread->schedule = (struct schedule){ 0 };
	attached_thread->polled_ns = thread_list->listed_ns;
}

/* It may fall behind the threads' clocks, which are read later, but is never ahead of them. */
static void read_process_clock(struct thread_list *thread_list)
{
	duty_cycle_begin(&thread_list->clock_duty_cycle);
	int64_t time_ns = clock_ns(thread_list->clock); /* 0 once the process has gone. */
	thread_list->process_ns = MAX(thread_list->process_ns, time_ns);
	duty_cycle_end(&thread_list->clock_duty_cycle);
}

void thread_list_open(struct thread_list *thread_list, struct image *image, uint64_t first_sp,
		      bool is_young)
{
	*thread_list = (struct thread_list){
		.image = image,
		.first_sp = first_sp,
		.has_inner_ids = procfs_own_tid(image->pid, image->pid) != (uint32_t)image->pid,
		.listed_ns = clock_ns(CLOCK_MONOTONIC),
	};
	clock_getcpuclockid(image->pid, &thread_list->clock);
	procfs_list_threads(image->pid, enrol_old, &(struct opening){ thread_list, is_young });
	read_process_clock(thread_list);
	thread_list->explained_ns = thread_list->process_ns;
	thread_list->attended_ns = clock_ns(CLOCK_MONOTONIC);
}

/* Its clock cannot be read any more, but the process's has its last stretch. */
static struct wire_thread last_report(struct thread_list *thread_list, struct enrolled *thread,
				      int64_t now_ns)
{
	struct wire_thread report = report_of(thread_list, thread, WIRE_THREAD_END);
	report.time_ns = MAX(report.time_ns, thread->is_active ? 0 : thread_list->complete_ns);
	int64_t gap_ns = now_ns - report.time_ns, tail_ns = 0;
	if (thread->is_active)
		tail_ns = MAX(0, MIN(thread_list->process_ns - thread_list->explained_ns,
				     gap_ns + STALE_CLOCK_NS / 2));
	thread_list->explained_ns += tail_ns;
	report.cpu_ns += tail_ns;
	report.sleeps = thread->attached_thread.own_sleeps;
	report.time_ns += thread->attached_thread.ran_ns == thread->attached_thread.polled_ns
				  ? MIN(tail_ns, gap_ns)
				  : gap_ns / 2;
	return report;
}

static void dismiss(struct thread_list *thread_list, struct enrolled *thread, int64_t now_ns)
{
	attached_thread_close(&thread->attached_thread);
	struct wire_thread report = last_report(thread_list, thread, now_ns);
	record_writer_thread(&thread_list->image->record_writer, &report);
	if (thread_list->all)
		HASH_DEL(thread_list->all, thread);
	free(thread);
}

static void poll_index(struct thread_list *thread_list, struct enrolled *thread, int64_t now_ns,
		       int64_t round_ns)
{
	struct attached_thread *attached_thread = &thread->attached_thread;
	int64_t before_ns = attached_thread->schedule.cpu_ns;
	thread->has_gone = !attached_thread_poll(attached_thread, now_ns, round_ns);
	thread_list->explained_ns += attached_thread->schedule.cpu_ns - before_ns;
	if (now_ns - thread->judged_ns >= JUDGED_AFTER_NS) {
		thread->is_light =
			(attached_thread->schedule.cpu_ns - thread->judged_cpu_ns) * LIGHT_SHARE <
			now_ns - thread->judged_ns;
		thread->judged_ns = now_ns;
		thread->judged_cpu_ns = attached_thread->schedule.cpu_ns;
	}
	/* Threads name themselves early on. The collector keeps up with those that last. */
	if (++thread->polls <= 16 && (thread->polls & (thread->polls - 1)) == 0)
		task_read_name(&attached_thread->task, thread->name);
}

static bool needs_every_round(const struct thread_list *thread_list, const struct enrolled *thread,
			      int64_t now_ns)
{
	size_t count = HASH_COUNT(thread_list->all);
	return count <= FEW_THREADS ||
	       !(attached_thread_is_idle(&thread->attached_thread, now_ns) ||
		 (count > MANY_THREADS && thread->is_light));
}

/* Returns whether any has run. */
static bool poll_active(struct thread_list *thread_list, size_t first, int64_t now_ns,
			int64_t round_ns)
{
	bool any_ran = false;
	for (size_t i = first; i < thread_list->active.count; i++) {
		poll_index(thread_list, thread_list->active.items[i], now_ns, round_ns);
		any_ran |= thread_list->active.items[i]->attached_thread.ran_ns == now_ns;
	}
	size_t kept = first;
	for (size_t i = first; i < thread_list->active.count; i++) {
		struct enrolled *thread = thread_list->active.items[i];
		if (thread->has_gone)
			dismiss(thread_list, thread, now_ns);
		else if (!needs_every_round(thread_list, thread, now_ns))
			thread->is_active = false;
		else
			thread_list->active.items[kept++] = thread;
	}
	thread_list->active.count = kept;
	return any_ran;
}

static void sweep_idle(struct thread_list *thread_list, int64_t now_ns, int64_t round_ns)
{
	duty_cycle_begin(&thread_list->sweep_duty_cycle);
	struct enrolled *thread, *next;
	HASH_ITER(hh, thread_list->all, thread, next) {
		if (thread->is_active)
			continue;
		const struct attached_thread *own = &thread->attached_thread;
		/* For one that keeps waking, the sweeps are its rounds. */
		bool keeps_waking = !attached_thread_is_idle(own, own->polled_ns);
		poll_index(thread_list, thread, now_ns,
			   keeps_waking ? MAX(round_ns, now_ns - own->polled_ns) : round_ns);
		if (thread->has_gone)
			dismiss(thread_list, thread, now_ns);
		else if (!attached_thread_is_idle(own, now_ns) &&
			 (!keeps_waking || needs_every_round(thread_list, thread, now_ns)))
			activate(thread_list, thread);
	}
	duty_cycle_end(&thread_list->sweep_duty_cycle);
}

/* False if there are new threads that it is too early to look for. */
static bool find_new(struct thread_list *thread_list, size_t count, int64_t now_ns,
		     int64_t round_ns)
{
	if (count > HASH_COUNT(thread_list->all)) {
		if (count > FEW_THREADS &&
		    !duty_cycle_allows(&thread_list->list_duty_cycle, now_ns, LIST_SHARE))
			return false;
		size_t first = thread_list->active.count;
		duty_cycle_begin(&thread_list->list_duty_cycle);
		procfs_list_threads(thread_list->image->pid, enrol_new, thread_list);
		duty_cycle_end(&thread_list->list_duty_cycle);
		poll_active(thread_list, first, now_ns, round_ns);
	}
	thread_list->listed_ns = now_ns;
	return true;
}

/* The collector spreads this time over the samples of the brief threads that were seen. */
static void report_unseen_threads(struct thread_list *thread_list, int64_t now_ns)
{
	while (thread_list->process_ns - thread_list->explained_ns >= WORTH_A_SWEEP_NS) {
		int64_t life_ns =
			MIN(thread_list->process_ns - thread_list->explained_ns, BRIEF_LIFE_NS);
		struct wire_thread report = { .header.type = WIRE_THREAD_BEGIN,
					      .time_ns = now_ns - life_ns,
					      .name = "[brief threads]" };
		record_writer_thread(&thread_list->image->record_writer, &report);
		report.header.type = WIRE_THREAD_END;
		report.time_ns = now_ns;
		report.cpu_ns = life_ns;
		record_writer_thread(&thread_list->image->record_writer, &report);
		thread_list->explained_ns += life_ns;
	}
}

bool thread_list_attend(struct thread_list *thread_list, int64_t now_ns, int64_t round_ns)
{
	if (HASH_COUNT(thread_list->all) <= FEW_THREADS ||
	    duty_cycle_allows(&thread_list->clock_duty_cycle, now_ns, CLOCK_SHARE))
		read_process_clock(thread_list);
	thread_list->attended_ns = now_ns;
	bool any_ran = poll_active(thread_list, 0, now_ns, round_ns);
	size_t count = procfs_count_threads(thread_list->image->pid);
	if (count == HASH_COUNT(thread_list->all))
		thread_list->complete_ns = now_ns;
	bool knows_all = find_new(thread_list, count, now_ns, round_ns);
	if ((thread_list->process_ns - thread_list->explained_ns >= WORTH_A_SWEEP_NS ||
	     count < HASH_COUNT(thread_list->all)) &&
	    duty_cycle_allows(&thread_list->sweep_duty_cycle, now_ns, SWEEP_SHARE)) {
		sweep_idle(thread_list, now_ns, round_ns);
		if (knows_all && count <= HASH_COUNT(thread_list->all))
			report_unseen_threads(thread_list, now_ns);
	}
	return any_ran;
}

void thread_list_close(struct thread_list *thread_list, enum wire_type last_record)
{
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	struct wire_thread report = { .header.type = last_record, .tid = UINT32_MAX, .cpu_ns = -1 };
	for (struct enrolled *thread = thread_list->all; thread; thread = thread->hh.next)
		attached_thread_close(&thread->attached_thread);
	/* The clocks of an image that has gone end where they were last read. */
	struct enrolled *first = find(thread_list, thread_list->image->pid);
	if (first && last_record == WIRE_EXEC)
		report = report_of(thread_list, first, last_record);
	report.time_ns = last_record == WIRE_EXEC ? thread_list->attended_ns : now_ns;
	record_writer_thread(&thread_list->image->record_writer, &report);
	HASH_FREE_ALL(thread_list->all, free);
	free(thread_list->active.items);
}
