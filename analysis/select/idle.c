#include "analysis/select/idle.h"

#include "analysis/select/filter.h"
#include "analysis/select/frames.h"
#include "common/cleanup.h"
#include "common/key_set.h"
#include "formats/profile/labels.h"
#include "formats/profile/wait_labels.h"

#include <math.h>
#include <string.h>

/* Shares of a thread's wall time. */
static const double HARDLY_RAN = 0.03, MOSTLY = 0.8, PARKED = 0.5;
enum { LOCK_DEPTH = 6 }; /* How near the leaf a lock's own functions are. */

enum idling { NO_IDLING, FOR_OTHERS, FOR_EVENT, IDLINGS };

struct thread {
	struct idle_id id;
	const char *program;
	double wall, cpu;
	double runnable, waiting[IDLINGS];
	const struct sample *longest_wait;
	bool is_awaited, is_idle;
};

typedef ARRAY(struct thread) thread_list;

static bool is_word_of(const char *word, const char *list)
{
	size_t length = strlen(word);
	for (const char *at = list; length && (at = strstr(at, word)); at++)
		if (at > list && at[-1] == ' ' && at[length] == ' ')
			return true;
	return false;
}

static bool waits_for_lock(const struct profile *profile, const struct sample *sample)
{
	for (uint32_t level = 0; level < MIN(sample->depth, LOCK_DEPTH); level++) {
		const char *name = frame_function(profile, sample->stack[level])->name;
		if (strstr(name, "mutex_lock") || strstr(name, "rwlock") ||
		    strstr(name, "lock_contended"))
			return true;
	}
	return false;
}

static enum idling wait_of(const struct profile *profile, const struct sample *sample)
{
	static const char for_others[] =
		" futex futex_waitv wait4 waitid pause rt_sigsuspend rt_sigtimedwait ";
	static const char for_event[] =
		" nanosleep clock_nanosleep restart_syscall poll ppoll select pselect6 epoll_wait "
		"epoll_pwait epoll_pwait2 accept accept4 read readv recvfrom recvmsg recvmmsg "
		"msgrcv mq_timedreceive semop semtimedop io_uring_enter io_getevents blocked "
		"stopped ";
	const char *state = sample_label(sample, "state");
	if (is_word_of(state, for_others))
		return waits_for_lock(profile, sample) ? NO_IDLING : FOR_OTHERS;
	return is_word_of(state, for_event) ? FOR_EVENT : NO_IDLING;
}

static struct idle_id id_of(const struct sample *sample)
{
	return (struct idle_id){ sample_process(sample).id, sample_thread(sample).id };
}

static int compare_ids(const void *left, const void *right)
{
	const struct idle_id *a = left, *b = right;
	return a->pid != b->pid ? (a->pid > b->pid) - (a->pid < b->pid)
				: (a->tid > b->tid) - (a->tid < b->tid);
}

/* In the order of their ids, which is that of their starts. */
static thread_list list_threads(const struct profile *profile, const struct metric *metric)
{
	thread_list threads = { 0 };
	struct key_set ids = { 0 };
	ARRAY_FOREACH(sample, profile->samples) {
		struct idle_id id = id_of(sample);
		struct key key = key_set_add(&ids, &id, sizeof id);
		if (key.number >= threads.count)
			ARRAY_PUSH(threads, (struct thread){ id, .program = "" });
		struct thread *thread = &threads.items[key.number];
		int64_t wall = sample->values[metric->type];
		thread->wall += (double)wall;
		thread->cpu += (double)sample->values[metric->companion_type];
		thread->is_awaited |= *sample_label(sample, LABEL_AWAITED) != '\0';
		enum idling wait = wait_of(profile, sample);
		thread->waiting[wait] += (double)wall;
		if (sample_activity(sample) == ACTIVITY_RUNNABLE)
			thread->runnable += (double)wall;
		if (wait != NO_IDLING &&
		    (!thread->longest_wait || wall > thread->longest_wait->values[metric->type]))
			thread->longest_wait = sample;
		if (thread->longest_wait == sample || !thread->longest_wait)
			thread->program = sample_process(sample).name;
	}
	key_set_free(&ids);
	if (threads.count)
		qsort(threads.items, threads.count, sizeof *threads.items, compare_ids);
	return threads;
}

/* Leaves out the waits for a CPU, so that a busy machine changes no verdict. */
static double share_of(const struct thread *thread, double time)
{
	return thread->wall > thread->runnable ? time / (thread->wall - thread->runnable) : 0;
}

static bool waits_for_others(const struct thread *thread)
{
	return share_of(thread, thread->waiting[FOR_OTHERS]) >= MOSTLY;
}

static bool sat_idle(const struct thread *thread, const struct metric *metric)
{
	double waiting = thread->waiting[FOR_OTHERS] + thread->waiting[FOR_EVENT];
	if (share_of(thread, waiting) < MOSTLY || share_of(thread, thread->cpu) >= HARDLY_RAN)
		return false;
	return waits_for_others(thread) ||
	       (!thread->is_awaited &&
		share_of(thread, (double)thread->longest_wait->values[metric->type]) >= PARKED);
}

static bool wait_alike(const struct thread *a, const struct thread *b)
{
	const struct sample *x = a->longest_wait, *y = b->longest_wait;
	return x && y && x->depth == y->depth &&
	       memcmp(x->stack, y->stack, x->depth * sizeof *x->stack) == 0;
}

/* A slow start-up looks just like a parked thread, but is what the user waits for. So the first
 * process of each program is spared, and those of other runs that wait in the same place; not its
 * helpers. */
static void spare_main_threads(const thread_list *threads)
{
	struct key_set programs = { 0 };
	ARRAY(const struct thread *) firsts = { 0 };
	ARRAY_FOREACH(thread, *threads) {
		if (thread->id.pid != thread->id.tid || waits_for_others(thread))
			continue;
		struct key key = key_set_add(&programs, &thread->program, sizeof thread->program);
		if (key.number >= firsts.count)
			ARRAY_PUSH(firsts, thread);
		if (key.is_new || wait_alike(thread, firsts.items[key.number]))
			thread->is_idle = false;
	}
	free(firsts.items);
	key_set_free(&programs);
}

/* Less than this is what starting and ending cost; it does not make the rest idle. */
static bool some_worked(const thread_list *threads)
{
	double worked = 0, longest = 0;
	ARRAY_FOREACH(thread, *threads) {
		worked += thread->is_idle ? 0 : thread->wall;
		longest = MAX(longest, thread->wall);
	}
	return worked > HARDLY_RAN * longest;
}

static struct idle_threads sum_up(const thread_list *threads)
{
	struct idle_threads idle = { .ids = xcalloc(threads->count, sizeof *idle.ids),
				     .are_alike = true };
	double longest = 0;
	ARRAY_FOREACH(thread, *threads) {
		if (!thread->is_idle)
			continue;
		const char *name = sample_thread(thread->longest_wait).name;
		const char *state = sample_label(thread->longest_wait, "state");
		idle.are_alike &= !idle.count || (name == idle.name && state == idle.state);
		if (!idle.count || thread->wall > longest) {
			longest = thread->wall;
			idle.name = name;
			idle.state = state;
		}
		idle.ids[idle.count++] = thread->id;
	}
	return idle;
}

bool idle_threads_hold(const struct idle_threads *idle, const struct sample *sample)
{
	if (!idle->ids)
		return idle->count && *sample_label(sample, LABEL_IDLE);
	struct idle_id id = id_of(sample);
	return idle->count && bsearch(&id, idle->ids, idle->count, sizeof id, compare_ids);
}

/* A sum cannot tell threads apart, so it is their mean number. */
static struct idle_threads find_by_label(const struct profile *profile, const struct metric *metric)
{
	struct idle_threads idle = { .are_alike = true };
	int64_t most = 0;
	ARRAY_FOREACH(sample, profile->samples) {
		int64_t wall = sample->values[metric->type];
		if (!*sample_label(sample, LABEL_IDLE) || wall <= 0)
			continue;
		idle.total += wall;
		if (sample_activity(sample) != ACTIVITY_BLOCKED)
			continue;
		const char *name = sample_thread(sample).name,
			   *state = sample_label(sample, "state");
		idle.are_alike &= !most || (name == idle.name && state == idle.state);
		if (wall > most) {
			most = wall;
			idle.name = name;
			idle.state = state;
		}
	}
	if (!most || idle.total >= metric->total)
		return (struct idle_threads){ 0 };
	double total_ns = (double)idle.total * (double)unit_nanoseconds(metric->unit);
	idle.count = (size_t)fmin(fmax(round(total_ns / (double)MAX(profile->duration_ns, 1)), 1),
				  INT32_MAX);
	return idle;
}

struct idle_threads idle_threads_find(const struct profile *profile, const struct metric *metric)
{
	if (!metric->companion || strcmp(metric->name, "wall") != 0)
		return (struct idle_threads){ 0 };
	if (profile_comment(profile, COMMENT_IDS))
		return find_by_label(profile, metric);
	thread_list threads = list_threads(profile, metric);
	ARRAY_FOREACH(thread, threads)
		thread->is_idle = sat_idle(thread, metric);
	spare_main_threads(&threads);
	if (!some_worked(&threads))
		ARRAY_FOREACH(thread, threads)
			thread->is_idle &= waits_for_others(thread);

	struct idle_threads idle = { 0 };
	if (some_worked(&threads))
		idle = sum_up(&threads);
	free(threads.items);
	ARRAY_FOREACH(sample, profile->samples)
		if (idle_threads_hold(&idle, sample))
			idle.total += sample->values[metric->type];
	return idle;
}

struct profile *idle_threads_remove(const struct idle_threads *idle, const struct profile *profile)
{
	AUTO_FREE bool *keep = xcalloc(profile->samples.count, sizeof *keep);
	for (size_t i = 0; i < profile->samples.count; i++)
		keep[i] = !idle_threads_hold(idle, &profile->samples.items[i]);
	return filter_samples(profile, keep);
}

void idle_threads_free(struct idle_threads *idle)
{
	free(idle->ids);
}
