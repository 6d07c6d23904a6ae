#include "daemon/collector/unprofiled.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/os/preload_check.h"
#include "common/protocol/markers.h"
#include "daemon/collector/aggregate/state.h"
#include "daemon/collector/collector.h"
#include "daemon/collector/ingest/client.h"

#include <stdio.h>

enum { MAX_UNPROFILED = 4096, MAX_THREADS_ASKED = 256 };
#define POLL_INTERVAL_NS (30 * MILLISECOND_NS) /* Most children have reported by then. */
#define UNEXPLAINED_TIMEOUT_NS (3 * SECOND_NS)

struct descendant {
	int pid;
	const char *reason; /* NULL until one is known. */
	bool has_wall, has_unprofiled_children;
	uint64_t start_ticks; /* Tells it from a later process with its id. */
	char name[WIRE_NAME_SIZE];
	char *command; /* Read with the reason; may be NULL. */
	/* The first of each pair is up to where it has been recorded. */
	int64_t recorded_ns, seen_ns, recorded_cpu_ns, cpu_ns;
	UT_hash_handle hh;
};

static struct descendant *unprofiled;
static int64_t polled_ns;

static void expect(int pid, const struct client *announcer, struct exec_point since)
{
	struct descendant *descendant;
	HASH_FIND_INT(unprofiled, &pid, descendant);
	if (descendant || collector_follows(pid) || HASH_COUNT(unprofiled) >= MAX_UNPROFILED)
		return;
	descendant = xcalloc(1, sizeof *descendant);
	*descendant = (struct descendant){ .pid = pid,
					   .has_wall = announcer->process.has_wall,
					   .recorded_ns = since.time_ns,
					   .seen_ns = since.time_ns,
					   .recorded_cpu_ns = since.cpu_ns };
	HASH_ADD_INT(unprofiled, pid, descendant);
}

struct search {
	const struct client *client;
	int threads;
};

static void expect_children(void *context, int tid)
{
	struct search *search = context;
	const struct client *client = search->client;
	if (++search->threads > MAX_THREADS_ASKED)
		return;
	FILE *children = fdopen(procfs_open_task(client->process.pid, tid, "children"), "r");
	AUTO_FREE char *word = NULL;
	for (size_t room = 0; children && getdelim(&word, &room, ' ', children) > 0;)
		expect(atoi(word), client, (struct exec_point){ client->spawned_ns, 0 });
	if (children)
		fclose(children);
}

static void take_announcements(struct client *client)
{
	if (!client->process.pid || client->process.procfs_pid != client->process.pid ||
	    client->has_remote_sampler)
		return;
	if (client->process.exec.time_ns && !client->was_exec_sought &&
	    polled_ns - client->process.exec.time_ns >= POLL_INTERVAL_NS) {
		client->was_exec_sought = true;
		expect(client->process.pid, client, client->process.exec);
	}
	if (client->spawned_ns && polled_ns - client->spawned_ns >= POLL_INTERVAL_NS) {
		procfs_list_threads(client->process.pid, expect_children,
				    &(struct search){ client, 0 });
		client->spawned_ns = 0;
	}
}

/* False once it has gone. */
static bool check(struct descendant *descendant)
{
	uint64_t fields[STAT_FIELDS];
	int pid = descendant->pid;
	if (!procfs_read_stat(pid, 0, fields) ||
	    (descendant->start_ticks && descendant->start_ticks != fields[STAT_START_TIME]))
		return false;
	descendant->start_ticks = fields[STAT_START_TIME];
	if (!descendant->reason && (descendant->reason = preload_explain_failure(pid))) {
		descendant->has_unprofiled_children =
			!procfs_has_variable(pid, "LD_PRELOAD=", "libsleepy");
		descendant->command = procfs_command(pid);
	}
	uint64_t ticks = fields[STAT_USER_TIME] + fields[STAT_SYSTEM_TIME];
	if (descendant->has_unprofiled_children)
		ticks += fields[STAT_CHILD_USER_TIME] + fields[STAT_CHILD_SYSTEM_TIME];
	descendant->cpu_ns = (int64_t)ticks * (SECOND_NS / sysconf(_SC_CLK_TCK));
	struct task first = task_of(pid, pid);
	task_read_name(&first, descendant->name);
	if (!procfs_live_thread(pid))
		return false;
	descendant->seen_ns = polled_ns;
	return descendant->reason || polled_ns - descendant->recorded_ns < UNEXPLAINED_TIMEOUT_NS;
}

static void record(struct descendant *descendant, struct recording *recording)
{
	if (!descendant->reason)
		return;
	int64_t cpu_ns = MAX(0, descendant->cpu_ns - descendant->recorded_cpu_ns),
		rest_ns = descendant->seen_ns - descendant->recorded_ns - cpu_ns;
	struct interval when = { descendant->recorded_ns, descendant->seen_ns };
	descendant->recorded_cpu_ns += cpu_ns;
	descendant->recorded_ns = descendant->seen_ns;
	AUTO_STACK struct stack *marker = stack_of_marker(MARKER_NOT_PROFILED);
	struct row_key key = { .stack = marker,
			       .origin = origin_create(descendant->pid, descendant->name, ""),
			       .tid = descendant->pid,
			       .state = STATE_COMPUTING };
	origin_set_command(key.origin, descendant->command ?: descendant->name);
	row_timeline_add_origin(&recording->timeline, key.origin, when);
	recording_add_row(recording, &key, time_values(key.state, 0, cpu_ns), when);
	key.state = STATE_BLOCKED;
	if (descendant->has_wall && rest_ns > 0)
		recording_add_row(recording, &key, time_values(key.state, 0, rest_ns), when);
	origin_release(key.origin);
	AUTO_FREE char *warning =
		xasprintf("%s was not profiled, since %s; its time is " MARKER_NOT_PROFILED,
			  descendant->name, descendant->reason);
	recording_comment(recording, "warning", warning);
}

void unprofiled_attend(struct recording *recording, int64_t now_ns)
{
	if (now_ns - polled_ns < POLL_INTERVAL_NS * MAX(1, HASH_COUNT(unprofiled) / 16))
		return;
	polled_ns = now_ns;
	collector_visit(take_announcements);
	struct descendant *descendant, *next;
	HASH_ITER(hh, unprofiled, descendant, next) {
		if (check(descendant))
			continue;
		record(descendant, recording);
		unprofiled_forget(descendant->pid);
	}
}

void unprofiled_forget(int pid)
{
	struct descendant *descendant;
	HASH_FIND_INT(unprofiled, &pid, descendant);
	if (!descendant)
		return;
	HASH_DEL(unprofiled, descendant);
	free(descendant->command);
	free(descendant);
}

void unprofiled_flush(struct recording *recording)
{
	polled_ns = 0;
	unprofiled_attend(recording, clock_ns(CLOCK_MONOTONIC));
	for (struct descendant *descendant = unprofiled; descendant;
	     descendant = descendant->hh.next)
		record(descendant, recording);
}
