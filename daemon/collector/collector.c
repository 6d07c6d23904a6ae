#include "daemon/collector/collector.h"

#include "common/clock.h"
#include "common/os/broker.h"
#include "common/os/exit_watch.h"
#include "common/os/resource_limit.h"
#include "daemon/collector/code/symbolizer.h"
#include "daemon/collector/code/whole_rules.h"
#include "daemon/collector/ingest/handshake.h"
#include "daemon/collector/ingest/records.h"
#include "daemon/collector/lifecycle.h"
#include "daemon/collector/offcpu/waker.h"

#include <sys/prctl.h>
#include <utlist.h>

/* Rounds follow the fastest client's period within these bounds: a ring must be emptied and an exit
 * answered soon, and looking at blocked threads more often would cost more than it tells. */
#define SHORTEST_ROUND_NS MILLISECOND_NS
#define LONGEST_ROUND_NS (12 * MILLISECOND_NS)
/* Among many, a process whose threads the budget has thinned sits out some rounds. */
#define PAUSE_PER_MEMBER_NS (200 * MICROSECOND_NS)
#define LONGEST_PAUSE_NS (100 * MILLISECOND_NS)
#define TIDY_INTERVAL_NS SECOND_NS
#define SWEEP_INTERVAL_NS (30 * SECOND_NS)
/* A client whose end cannot be watched is let go when silent. It comes back with its next tick. */
#define MAX_UNWATCHED_SILENCE_NS (60 * SECOND_NS)

struct member {
	struct client *client;
	struct exit_watch exit;
	int64_t missed_ns; /* Of the round that was under way when it came, less those passed over.
			    */
	int64_t due_ns;	   /* Rounds before this pass it over. */
	bool has_left;	   /* Whether the policy has been told. */
	bool is_resting;   /* Those that are come last in the list. */
	struct member *prev, *next;
};

static const struct policy *policy;
static struct member *members;
static size_t member_count, arrivals, spawns;
static int64_t round_ns = LONGEST_ROUND_NS, last_round_ns, next_round_ns, tidied_ns, swept_ns;
static int64_t full_round_ns; /* The last one that included the resting members. */

static struct member *find_member(int pid)
{
	struct member *member;
	DL_FOREACH(members, member)
		if (pid && member->client->process.pid == pid)
			break;
	return member;
}

bool collector_has(int pid)
{
	return find_member(pid);
}

bool collector_follows(int pid)
{
	const struct member *member = find_member(pid);
	return member && !member->client->process.exec.time_ns;
}

static void remove_member(struct member *member)
{
	exit_watch_stop(&member->exit);
	client_free(member->client);
	DL_DELETE(members, member);
	member_count--;
	free(member);
}

/* May free the member. */
static void take_stock(struct member *member)
{
	struct client *client = member->client;
	spawns += client->spawns;
	client->spawns = 0;
	if (client->is_finished && !member->has_left) {
		member->has_left = true;
		policy->on_leave(client->process.recording);
	}
	if (client->is_finished && !client->is_waiting)
		remove_member(member);
}

/* The image is gone, without a word or before its last ones were read. Frees the member. */
static struct exec_point finish_ended(struct member *member, int64_t now_ns)
{
	struct client *client = member->client;
	client_read(client, now_ns, true);
	struct exec_point point = client->process.exec;
	const struct thread *first = thread_find(&client->process, client->process.own_pid);
	if (!point.time_ns && first) /* An exec that went around libc. */
		point.cpu_ns = first->cpu_at_begin_ns + first->cpu_ns;
	client_finish(client, MIN(now_ns, member->exit.ended_ns ?: now_ns), false);
	client->is_waiting = false;
	take_stock(member);
	return point;
}

static int64_t round_for(const struct client *client, int64_t now_ns)
{
	if (!client->is_sampled)
		return LONGEST_ROUND_NS;
	bool can_wait = client->channel.ring.control && !client->calls &&
			poll_rate_is_backed_off(&client->process.poll_rate, now_ns);
	int64_t length_ns = MAX(SHORTEST_ROUND_NS, client->process.period_ns);
	return MIN(length_ns * (can_wait ? BACKOFF_PERIODS : 1), LONGEST_ROUND_NS);
}

/* A random length keeps the rounds from falling into step with the program. */
static void plan_round(int64_t now_ns)
{
	last_round_ns = now_ns;
	next_round_ns = now_ns + round_ns / 2 + random() % round_ns;
}

/* To a newcomer, it is as if rounds of the length that it needs had been going on. */
static void plan_first_round(struct member *member, int64_t now_ns)
{
	int64_t needed_ns = round_for(member->client, now_ns);
	bool was_idle = !member->next;
	if (!was_idle && needed_ns >= round_ns)
		return;
	round_ns = needed_ns;
	int64_t due_ns = now_ns + random() % round_ns;
	next_round_ns = was_idle ? due_ns : MIN(next_round_ns, due_ns);
	last_round_ns = was_idle ? next_round_ns - round_ns : last_round_ns;
	member->missed_ns = MAX(0, next_round_ns - round_ns - last_round_ns);
}

/* An exec may go unannounced, but the memory of an image that has gone reads as empty. */
static bool has_own_sampler(const struct member *member)
{
	struct client *client = member ? member->client : NULL;
	if (!client || client->has_remote_sampler || client->is_finished)
		return false;
	client_read(client, clock_ns(CLOCK_MONOTONIC), false);
	return !client->is_finished && !client->process.exec.time_ns &&
	       client->process.memory_fd >= 0 &&
	       pread(client->process.memory_fd, &(char){ 0 }, 1, 0) != 0;
}

bool collector_take(const struct hello *sent, int socket, int memfd, struct error *err)
{
	struct hello identified = *sent;
	const struct hello *hello = &identified;
	if (policy->identify)
		policy->identify(&identified);
	/* Such a hello is for an earlier image, and has been overtaken by that of the present one.
	 */
	if (hello->has_remote_sampler && has_own_sampler(find_member(hello->pid)))
		return error_set(err, "it has a sampler of its own by now");
	struct recording *recording = policy->admit(hello, err);
	if (!recording)
		return false;
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	struct member *earlier = find_member(hello->pid), *member = xcalloc(1, sizeof *member);
	arrivals += !earlier;
	exit_watch_start(&member->exit, hello->pid);
	if (!client_open(hello, socket, memfd, member->exit.watch.fd, recording, &member->client,
			 err)) {
		exit_watch_stop(&member->exit);
		free(member);
		policy->on_leave(recording);
		return false;
	}
	/* If the hello has waited, the time since is the new client's. */
	int64_t resumed_ns = channel_resumed_ns(&member->client->channel);
	if (earlier)
		member->client->process.born =
			finish_ended(earlier, resumed_ns > 0 ? MIN(resumed_ns, now_ns) : now_ns);
	DL_PREPEND(members, member);
	member_count++;
	plan_first_round(member, now_ns);
	return true;
}

static void read_modules(int pid)
{
	struct member *member = find_member(pid);
	if (member)
		records_read_modules(member->client, clock_ns(CLOCK_MONOTONIC));
}

void collector_open(int listener, const struct policy *new_policy)
{
	static const struct handshake_handlers handlers = { collector_take, read_modules,
							    collector_has };
	static const int limits[] = { RLIMIT_NOFILE, RLIMIT_FSIZE, RLIMIT_AS, RLIMIT_DATA,
				      RLIMIT_CPU };
	for (size_t i = 0; i < COUNT_OF(limits); i++)
		raise_limit(limits[i]);
	/* With slack, the kernel would wake us together with the program's own timers. */
	prctl(PR_SET_TIMERSLACK, 1);
	policy = new_policy;
	tidied_ns = swept_ns = clock_ns(CLOCK_MONOTONIC);
	srandom(tidied_ns);
	srand48(tidied_ns);
	whole_rules_open();
	handshake_open(listener, &handlers);
}

void collector_close(void)
{
	collector_finish(false);
	while (members)
		remove_member(members);
	whole_rules_close();
	symbolizer_stop();
	waker_stop();
}

static bool has_ended(struct member *member, int64_t now_ns)
{
	const struct client *client = member->client;
	return exit_watch_has_ended(&member->exit) ||
	       (policy->max_exec_ns && client->process.exec.time_ns &&
		now_ns - client->process.exec.time_ns > policy->max_exec_ns) ||
	       (!client->process.pid && now_ns - client->heard_ns > MAX_UNWATCHED_SILENCE_NS);
}

static void sort_by_rest(struct member *member)
{
	bool is_resting = awake_has_none(&member->client->process.awake);
	if (is_resting == member->is_resting)
		return;
	member->is_resting = is_resting;
	DL_DELETE(members, member);
	if (is_resting)
		DL_APPEND(members, member);
	else
		DL_PREPEND(members, member);
}

static int64_t pause_for(const struct client *client, int64_t now_ns)
{
	const struct process *process = &client->process;
	if (!client->channel.ring.control || client->calls || !process->awake.list.count ||
	    !poll_rate_is_backed_off(&process->poll_rate, now_ns))
		return 0;
	return MIN(MIN((int64_t)member_count * PAUSE_PER_MEMBER_NS, LONGEST_PAUSE_NS),
		   process->poll_rate.narrowest_ns / 2);
}

/* Polls of the processes that it serves are partly its work. */
static void charge_broker(void)
{
	static int64_t charged_ns;
	int64_t cpu_ns = broker_cpu_ns();
	strata_note_cost(cpu_ns - charged_ns, 0);
	charged_ns = cpu_ns;
}

static void run_round(int64_t now_ns)
{
	charge_broker();
	strata_plan(now_ns, round_ns);
	int64_t shortest_ns = LONGEST_ROUND_NS;
	bool is_for_all = now_ns - full_round_ns >= awake_rest_ns();
	full_round_ns = is_for_all ? now_ns : full_round_ns;
	struct member *member, *next;
	DL_FOREACH_SAFE(members, member, next) {
		if (member->is_resting && !is_for_all)
			break;
		if (has_ended(member, now_ns)) {
			finish_ended(member, now_ns);
			continue;
		}
		if (now_ns < member->due_ns) {
			member->missed_ns -= now_ns - last_round_ns;
			continue;
		}
		client_attend(member->client, now_ns, round_ns,
			      now_ns - last_round_ns - member->missed_ns);
		member->missed_ns = 0;
		member->due_ns = now_ns + pause_for(member->client, now_ns);
		shortest_ns = MIN(shortest_ns, round_for(member->client, now_ns));
		sort_by_rest(member);
		take_stock(member);
	}
	round_ns = shortest_ns;
	plan_round(now_ns);
	symbolizer_send_batch(false);
}

void collector_turn(int64_t deadline_ns)
{
	deadline_ns = MIN(deadline_ns, tidied_ns + TIDY_INTERVAL_NS);
	loop_turn(members ? MIN(deadline_ns, next_round_ns) : deadline_ns);
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	if (members && now_ns >= next_round_ns)
		run_round(now_ns);
	if (now_ns - tidied_ns >= TIDY_INTERVAL_NS) {
		tidied_ns = now_ns;
		handshake_tidy(now_ns);
		waker_tidy(now_ns);
		symbolizer_send_batch(true);
	}
	if (now_ns - swept_ns >= SWEEP_INTERVAL_NS) {
		swept_ns = now_ns;
		binaries_sweep(symbolizer_forget);
	}
}

struct census collector_census(void)
{
	struct census census = { .arrivals = arrivals, .spawns = spawns };
	const struct member *member;
	DL_FOREACH(members, member) {
		census.active += !member->client->is_finished;
		census.waiting += member->client->is_waiting;
	}
	return census;
}

void collector_visit(void (*visit)(struct client *client))
{
	const struct member *member;
	DL_FOREACH(members, member)
		if (!member->client->is_finished)
			visit(member->client);
}

void collector_flush(enum reconcile_reason reason)
{
	handshake_catch_up();
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	struct member *member, *next;
	DL_FOREACH_SAFE(members, member, next) {
		if (member->has_left)
			continue;
		if (has_ended(member, now_ns)) {
			finish_ended(member, now_ns);
		} else {
			client_flush(member->client, now_ns, reason);
			take_stock(member);
		}
	}
}

void collector_finish(bool for_good)
{
	handshake_catch_up();
	handshake_close();
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	struct member *member, *next;
	DL_FOREACH_SAFE(members, member, next) {
		struct client *client = member->client;
		client_read(client, now_ns, true);
		if (for_good && !client->is_waiting)
			channel_notify(&client->channel, WIRE_NOTICE_STOP, "");
		client_finish(client, now_ns, true);
		take_stock(member);
	}
}

void collector_notify(enum wire_notice_kind kind, const char *text)
{
	struct member *member, *next;
	DL_FOREACH_SAFE(members, member, next) {
		if (member->client->is_waiting) {
			channel_notify(&member->client->channel, kind, text);
			remove_member(member);
		}
	}
}
