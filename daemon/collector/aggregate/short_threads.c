#include "daemon/collector/aggregate/short_threads.h"

#include "common/cleanup.h"
#include "common/protocol/markers.h"
#include "daemon/collector/aggregate/state.h"

/* More time than this per nominal weight, with so many periods for chance, is not due to chance or
 * load: some of the threads could not be sampled. */
enum { MAX_SCALE = 4, CHANCE_PERIODS = 8, ENOUGH_SLEEPS = 16 };

struct thread_group {
	char *kind;
	struct row *samples;
	struct short_thread_time time;
	int64_t period_ns;
	struct row_key latest; /* Takes the time that no sample stands for. */
	UT_hash_handle hh;
};

static struct thread_group *thread_group_for(struct thread_group **short_threads,
					     const struct row_key *key)
{
	bool is_first_thread = key->tid == (uint32_t)key->origin->pid;
	AUTO_FREE char *kind = xasprintf("%d%s", is_first_thread, key->origin->program);
	struct thread_group *thread_group;
	HASH_FIND_STR(*short_threads, kind, thread_group);
	if (!thread_group) {
		thread_group = xcalloc(1, sizeof *thread_group);
		thread_group->kind = TAKE(kind);
		HASH_ADD_KEYPTR(hh, *short_threads, thread_group->kind, strlen(thread_group->kind),
				thread_group);
	}
	origin_hold(key->origin);
	origin_release(thread_group->latest.origin);
	thread_group->latest = *key;
	return thread_group;
}

void short_threads_add_sample(struct thread_group **short_threads, const struct row_key *key,
			      int64_t count, int64_t time_ns)
{
	rows_add(&thread_group_for(short_threads, key)->samples, key, count, time_ns);
}

static void add_off_cpu(struct off_cpu *sum, struct off_cpu added)
{
	sum->time_ns = add_saturating(sum->time_ns, added.time_ns);
	sum->sleeps = add_saturating(sum->sleeps, added.sleeps);
}

void short_threads_add_time(struct thread_group **short_threads, const struct row_key *key,
			    struct short_thread_time time, int64_t period_ns)
{
	struct thread_group *thread_group = thread_group_for(short_threads, key);
	thread_group->time.start_up_ns =
		add_saturating(thread_group->time.start_up_ns, time.start_up_ns);
	thread_group->time.cpu_ns = add_saturating(thread_group->time.cpu_ns, time.cpu_ns);
	thread_group->time.runnable_ns =
		add_saturating(thread_group->time.runnable_ns, time.runnable_ns);
	thread_group->time.blocked_ns =
		add_saturating(thread_group->time.blocked_ns, time.blocked_ns);
	add_off_cpu(&thread_group->time.plain, time.plain);
	add_off_cpu(&thread_group->time.mixed, time.mixed);
	thread_group->period_ns = MAX(thread_group->period_ns, period_ns);
}

static void add_marker(const struct thread_group *thread_group, const char *name, int state,
		       int64_t time_ns, struct row **rows)
{
	AUTO_STACK struct stack *marker = stack_of_marker(name);
	struct row_key key = thread_group->latest;
	key.stack = marker;
	key.state = state;
	rows_add(rows, &key, 0, time_ns);
}

/* Waits for a CPU are spread over the stacks that then used it. */
static void spread(const struct thread_group *thread_group, int state, int64_t time_ns,
		   struct row **rows)
{
	bool on_cpu = state != STATE_BLOCKED;
	int64_t weight_left = 0;
	for (const struct row *row = thread_group->samples; row; row = row->hh.next)
		if (state_uses_cpu(row->key.state) == on_cpu)
			weight_left = add_saturating(weight_left, row->time_ns);
	bool is_explained =
		state == STATE_RUNNABLE ||
		time_ns / MAX_SCALE - CHANCE_PERIODS * thread_group->period_ns <= weight_left;
	int64_t time_left = !weight_left ? 0 : is_explained ? time_ns : weight_left;

	add_marker(thread_group, MARKER_NOT_SAMPLED, state, time_ns - time_left, rows);
	for (const struct row *row = thread_group->samples; row; row = row->hh.next) {
		if (state_uses_cpu(row->key.state) != on_cpu)
			continue;
		struct row_key key = row->key;
		key.state = state == STATE_RUNNABLE ? state : key.state;
		rows_add(rows, &key, state == STATE_RUNNABLE ? 0 : row->count,
			 take_share(&time_left, &weight_left, row->time_ns));
	}
}

/* A sleep is taken to last as long whether or not its thread is also preempted. Where too few show
 * how long that is, it all counts as sleep. */
static void split_off_cpu(struct thread_group *thread_group)
{
	struct short_thread_time *time = &thread_group->time;
	double slept_ns = (double)time->mixed.time_ns;
	if (time->plain.sleeps >= ENOUGH_SLEEPS)
		slept_ns = MIN(slept_ns, (double)time->plain.time_ns / (double)time->plain.sleeps *
						 (double)time->mixed.sleeps);
	int64_t preempted_ns =
		MAX(0, time->mixed.time_ns - (int64_t)MIN(slept_ns, (double)(INT64_MAX / 2)));
	time->runnable_ns = add_saturating(time->runnable_ns, preempted_ns);
	time->blocked_ns = add_saturating(add_saturating(time->blocked_ns, time->plain.time_ns),
					  time->mixed.time_ns - preempted_ns);
}

static void free_thread_group(struct thread_group *thread_group)
{
	rows_free(&thread_group->samples);
	origin_release(thread_group->latest.origin);
	free(thread_group->kind);
	free(thread_group);
}

static bool is_ripe(const struct thread_group *thread_group, int64_t least_samples)
{
	const struct short_thread_time *time = &thread_group->time;
	int64_t longest_ns =
		MAX(MAX(time->cpu_ns, time->start_up_ns),
		    MAX(time->blocked_ns, MAX(time->plain.time_ns, time->mixed.time_ns)));
	return longest_ns >= least_samples * thread_group->period_ns;
}

void short_threads_reconcile(struct thread_group **short_threads, struct row **rows,
			     int64_t least_samples)
{
	struct thread_group *thread_group, *next;
	HASH_ITER(hh, *short_threads, thread_group, next) {
		if (!is_ripe(thread_group, least_samples))
			continue;
		split_off_cpu(thread_group);
		add_marker(thread_group, MARKER_START_UP, STATE_COMPUTING,
			   thread_group->time.start_up_ns, rows);
		spread(thread_group, STATE_COMPUTING, thread_group->time.cpu_ns, rows);
		spread(thread_group, STATE_RUNNABLE, thread_group->time.runnable_ns, rows);
		spread(thread_group, STATE_BLOCKED, thread_group->time.blocked_ns, rows);
		HASH_DEL(*short_threads, thread_group);
		free_thread_group(thread_group);
	}
}
