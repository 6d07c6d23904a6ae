#include "tests/unit/collector/script.h"

#include "common/protocol/poll_budget.h"
#include "daemon/collector/offcpu/round.h"

#include <errno.h>
#include <stdio.h>
#include <sys/syscall.h>

enum { MAX_SITES = 8, SITE_BYTES = 0x100, STACK_TOP = 1 << 20 };
#define READ_COST_NS (5 * MICROSECOND_NS) /* So a nap can end while its stack is read. */

static struct actor {
	const struct step *steps, *step;
	int64_t step_began_ns, followed_ns;
	struct schedule schedule;
	struct task_status status;
} actors[MAX_THREADS];
static size_t actor_count;
static int64_t now_ns, last_round_ns, truth_ns[QUEUE + 1][MAX_SITES];
static unsigned seed;

struct process scripted;
int64_t script_reads, script_cost_ns;
bool script_refuses_stacks;

static void enter_step(struct actor *actor, const struct step *next)
{
	int was = actor->step ? actor->step->action : END;
	if (was == QUEUE)
		actor->schedule.waited_ns += actor->followed_ns - actor->step_began_ns;
	actor->schedule.timeslices += was == END || (next->action == COMPUTE && was != COMPUTE) ||
				      (next->action == SLEEP && was != COMPUTE);
	actor->status.sleeps += next->action == SLEEP;
	actor->status.preemptions += next->action == QUEUE && was == COMPUTE;
	actor->status.state = next->action == SLEEP ? 'S' : 'R';
	actor->step = next;
	actor->step_began_ns = actor->followed_ns;
}

static void follow(struct actor *actor, int64_t until_ns)
{
	while (actor->followed_ns < until_ns) {
		const struct step *step = actor->step;
		int64_t end_ns = actor->step_began_ns + step->us * MICROSECOND_NS,
			spent_ns = MIN(end_ns, until_ns) - actor->followed_ns;
		truth_ns[step->action][step->site] += spent_ns;
		actor->schedule.cpu_ns += step->action == COMPUTE ? spent_ns : 0;
		actor->followed_ns += spent_ns;
		if (actor->followed_ns == end_ns)
			enter_step(actor, step[1].action ? step + 1 : actor->steps);
	}
}

static struct actor *read_actor(const struct task *task)
{
	script_reads++;
	now_ns += READ_COST_NS;
	script_cost_ns += READ_COST_NS;
	struct actor *actor = &actors[task->tid - FIRST_TID];
	follow(actor, now_ns);
	return actor;
}

static bool read_schedule(struct task *task, struct schedule *out)
{
	*out = read_actor(task)->schedule;
	return true;
}

static bool read_status(const struct task *task, struct task_status *out)
{
	*out = read_actor(task)->status;
	return true;
}

static uint64_t address_of(int site)
{
	return (site + 1) * SITE_BYTES + SITE_BYTES / 2;
}

static bool read_call(struct task *task, struct waiting_call *out)
{
	const struct step *step = read_actor(task)->step;
	*out = (struct waiting_call){ .running = step->action != SLEEP,
				      .number = SYS_futex,
				      .arguments = { STACK_TOP / 2 },
				      .sp = STACK_TOP - 64,
				      .pc = address_of(step->site) };
	errno = EPERM;
	return !script_refuses_stacks;
}

static bool read_name(const struct task *task, char name[WIRE_NAME_SIZE])
{
	read_actor(task);
	const char *known = thread_find(&scripted, task->tid)->account.key.thread;
	snprintf(name, WIRE_NAME_SIZE, "%s", *known ? known : "scripted");
	return true;
}

static ssize_t read_memory(int fd, void *out, size_t size, off_t address)
{
	(void)fd;
	now_ns += READ_COST_NS;
	script_cost_ns += READ_COST_NS;
	size = MIN(size, (size_t)MAX(STACK_TOP - address, 0));
	memset(out, 0, size);
	return (ssize_t)size;
}

static int64_t process_cpu_ns(int pid)
{
	(void)pid;
	int64_t sum = 0;
	for (struct actor *actor = actors; actor < actors + actor_count; actor++) {
		follow(actor, now_ns);
		sum += actor->schedule.cpu_ns;
	}
	return sum;
}

static size_t count_threads(int pid)
{
	(void)pid;
	return actor_count;
}

static void list_threads(int pid, void (*visit)(void *context, int tid), void *context)
{
	for (size_t i = 0; i < count_threads(pid); i++)
		visit(context, FIRST_TID + (int)i);
}

static int64_t read_clock(void)
{
	return now_ns;
}

static int64_t no_time(void)
{
	return 0;
}

static const struct os_reader scripted_os = {
	.now_ns = read_clock,
	.own_cpu_ns = read_clock,
	.cost_of_sleep_ns = no_time,
	.process_cpu_ns = process_cpu_ns,
	.count_threads = count_threads,
	.list_threads = list_threads,
	.read_schedule = read_schedule,
	.read_call = read_call,
	.read_status = read_status,
	.read_name = read_name,
	.read_memory = read_memory,
};

void script_begin(void)
{
	now_ns = last_round_ns = SCRIPT_START_NS;
	scripted = (struct process){ .pid = FIRST_TID,
				     .own_pid = FIRST_TID,
				     .procfs_pid = FIRST_TID,
				     .access.has_tried_broker = true,
				     .os = &scripted_os,
				     .period_ns = PERIOD_NS,
				     .has_wall = true,
				     .recording = recording_create(),
				     .origin = origin_create(FIRST_TID, "script", "") };
	scripted.space.generated = binary_for_generated_code();
	strata_set_budget(POLL_BUDGET_UNLIMITED);
	poll_rate_begin(&scripted.poll_rate, now_ns);
}

void script_add_thread(const struct step *steps, bool is_announced)
{
	struct actor *actor = &actors[actor_count];
	*actor = (struct actor){ .steps = steps, .followed_ns = now_ns };
	enter_step(actor, steps);
	if (is_announced)
		thread_set_name(thread_begin(&scripted, FIRST_TID + actor_count, now_ns, 0),
				(const char[WIRE_NAME_SIZE]){ "scripted" });
	actor_count++;
}

static void tick(void)
{
	for (size_t i = 0; i < actor_count; i++) {
		follow(&actors[i], now_ns);
		struct thread *thread = thread_find(&scripted, FIRST_TID + i);
		if (actors[i].step->action != COMPUTE || !thread)
			continue;
		struct frame *frame =
			binary_frame(scripted.space.generated, address_of(actors[i].step->site));
		AUTO_STACK struct stack *stack = scripted.is_paused ? NULL : stack_of(&frame, 1);
		thread_add_tick(thread, stack, STATE_COMPUTING, PERIOD_NS, moment(now_ns));
	}
}

static void pass_time(int64_t until_ns)
{
	static int64_t tick_ns;
	for (tick_ns = tick_ns ?: now_ns + PERIOD_NS; tick_ns <= until_ns; tick_ns += PERIOD_NS) {
		now_ns = MAX(now_ns, tick_ns);
		tick();
	}
	now_ns = MAX(now_ns, until_ns);
}

void script_stall(int64_t ms)
{
	pass_time(now_ns + ms * MILLISECOND_NS);
}

void script_run(int64_t ms)
{
	for (int64_t end_ns = now_ns + ms * MILLISECOND_NS; now_ns < end_ns;) {
		pass_time(MIN(end_ns, now_ns + PERIOD_NS / 2 + rand_r(&seed) % PERIOD_NS));
		int64_t elapsed_ns = now_ns - last_round_ns;
		last_round_ns = now_ns;
		strata_plan(now_ns, PERIOD_NS);
		round_poll(&scripted, now_ns, PERIOD_NS, elapsed_ns);
	}
}

void script_finish(void)
{
	process_cpu_ns(0);
	int64_t truth_then[QUEUE + 1][MAX_SITES];
	memcpy(truth_then, truth_ns, sizeof truth_ns);
	round_reconcile(&scripted, now_ns, true, RECONCILE_FINAL);
	memcpy(truth_ns, truth_then, sizeof truth_ns);
	short_threads_reconcile(&scripted.recording->short_threads, &scripted.recording->rows, 0);
}

int site_of(const struct row *row)
{
	return (int)(row->key.stack->frames[0]->address / SITE_BYTES) - 1;
}

static int64_t add_up(const struct frame *marker, int site, int state)
{
	int64_t sum = 0;
	for (const struct row *row = scripted.recording->rows; row; row = row->hh.next) {
		const struct frame *leaf = row->key.stack->frames[0];
		bool is_there = marker ? leaf == marker : site == ANY_SITE || site_of(row) == site;
		if (is_there && (state == ANY_STATE || row->key.state == state))
			sum += row->values.of[TIME_WALL];
	}
	return sum / MICROSECOND_NS;
}

int64_t recorded_us(int site, int state)
{
	return add_up(NULL, site, state);
}

int64_t marked_us(const char *marker)
{
	return add_up(marker_frame(marker), ANY_SITE, ANY_STATE);
}

int64_t true_us(int action, int site)
{
	int64_t sum = 0;
	for (int each = 0; each < MAX_SITES; each++)
		sum += site == ANY_SITE || site == each ? truth_ns[action][each] : 0;
	return sum / MICROSECOND_NS;
}
