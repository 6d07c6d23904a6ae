#include "daemon/collector/unprofiled.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/os/preload_check.h"
#include "common/protocol/markers.h"
#include "daemon/collector/aggregate/state.h"
#include "daemon/collector/client.h"
#include "daemon/collector/collector.h"

#include <stdio.h>

enum { MAX_ABSENTEES = 4096, MAX_THREADS_ASKED = 256 };
#define LOOK_INTERVAL_NS (30 * MILLISECOND_NS) /* Most children have reported by then. */
#define UNEXPLAINED_PATIENCE_NS (3 * SECOND_NS)

struct absentee {
	int pid;
	const char *reason; /* NULL until one is known. */
	bool has_wall, has_absent_children;
	uint64_t start_ticks; /* Tells it from a later process with its id. */
	char name[WIRE_NAME_SIZE];
	/* The first of each pair is up to where it has been recorded. */
	int64_t recorded_ns, seen_ns, recorded_cpu_ns, cpu_ns;
	UT_hash_handle hh;
};

static struct absentee *absentees;
static int64_t looked_ns;

static void expect(int pid, const struct client *announcer, struct exec_point since)
{
	struct absentee *absentee;
	HASH_FIND_INT(absentees, &pid, absentee);
	if (absentee || collector_follows(pid) || HASH_COUNT(absentees) >= MAX_ABSENTEES)
		return;
	absentee = xcalloc(1, sizeof *absentee);
	*absentee = (struct absentee){ .pid = pid,
				       .has_wall = announcer->has_wall,
				       .recorded_ns = since.time_ns,
				       .seen_ns = since.time_ns,
				       .recorded_cpu_ns = since.cpu_ns };
	HASH_ADD_INT(absentees, pid, absentee);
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
	FILE *children = fdopen(procfs_open_task(client->pid, tid, "children"), "r");
	AUTO_FREE char *word = NULL;
	for (size_t room = 0; children && getdelim(&word, &room, ' ', children) > 0;)
		expect(atoi(word), client, (struct exec_point){ client->spawned_ns, 0 });
	if (children)
		fclose(children);
}

static void take_announcements(struct client *client)
{
	if (!client->pid || client->procfs_pid != client->pid || client->has_stand_in)
		return;
	if (client->exec.time_ns && !client->was_exec_sought &&
	    looked_ns - client->exec.time_ns >= LOOK_INTERVAL_NS) {
		client->was_exec_sought = true;
		expect(client->pid, client, client->exec);
	}
	if (client->spawned_ns && looked_ns - client->spawned_ns >= LOOK_INTERVAL_NS) {
		procfs_list_threads(client->pid, expect_children, &(struct search){ client, 0 });
		client->spawned_ns = 0;
	}
}

/* False once it has gone. */
static bool look_at(struct absentee *absentee)
{
	uint64_t fields[STAT_FIELDS];
	int pid = absentee->pid;
	if (!procfs_read_stat(pid, 0, fields) ||
	    (absentee->start_ticks && absentee->start_ticks != fields[STAT_START_TIME]))
		return false;
	absentee->start_ticks = fields[STAT_START_TIME];
	if (!absentee->reason && (absentee->reason = absence_explain(pid)))
		absentee->has_absent_children =
			!procfs_has_variable(pid, "LD_PRELOAD=", "libsleepy");
	uint64_t ticks = fields[STAT_USER_TIME] + fields[STAT_SYSTEM_TIME];
	if (absentee->has_absent_children)
		ticks += fields[STAT_CHILD_USER_TIME] + fields[STAT_CHILD_SYSTEM_TIME];
	absentee->cpu_ns = (int64_t)ticks * (SECOND_NS / sysconf(_SC_CLK_TCK));
	struct task first = task_of(pid, pid);
	task_read_name(&first, absentee->name);
	if (!procfs_live_thread(pid))
		return false;
	absentee->seen_ns = looked_ns;
	return absentee->reason || looked_ns - absentee->recorded_ns < UNEXPLAINED_PATIENCE_NS;
}

static void record(struct absentee *absentee, struct recording *recording)
{
	if (!absentee->reason)
		return;
	int64_t cpu_ns = MAX(0, absentee->cpu_ns - absentee->recorded_cpu_ns),
		rest_ns = absentee->seen_ns - absentee->recorded_ns - cpu_ns;
	absentee->recorded_cpu_ns += cpu_ns;
	absentee->recorded_ns = absentee->seen_ns;
	AUTO_STACK struct stack *marker = stack_of_marker(MARKER_NOT_PROFILED);
	struct row_key key = { marker, origin_create(absentee->pid, absentee->name, ""),
			       absentee->pid, STATE_COMPUTING, "" };
	rows_add(&recording->rows, &key, 0, cpu_ns);
	key.state = STATE_BLOCKED;
	rows_add(&recording->rows, &key, 0, absentee->has_wall ? MAX(0, rest_ns) : 0);
	origin_release(key.origin);
	recording->changes++;
	AUTO_FREE char *warning =
		xasprintf("%s was not profiled, since %s; its time is " MARKER_NOT_PROFILED,
			  absentee->name, absentee->reason);
	recording_comment(recording, "warning", warning);
}

void absentees_attend(struct recording *recording, int64_t now_ns)
{
	if (now_ns - looked_ns < LOOK_INTERVAL_NS * MAX(1, HASH_COUNT(absentees) / 16))
		return;
	looked_ns = now_ns;
	collector_visit(take_announcements);
	struct absentee *absentee, *next;
	HASH_ITER(hh, absentees, absentee, next) {
		if (look_at(absentee))
			continue;
		record(absentee, recording);
		HASH_DEL(absentees, absentee);
		free(absentee);
	}
}

void absentees_forget(int pid)
{
	struct absentee *absentee;
	HASH_FIND_INT(absentees, &pid, absentee);
	if (absentee)
		HASH_DEL(absentees, absentee);
	free(absentee);
}

void absentees_flush(struct recording *recording)
{
	looked_ns = 0;
	absentees_attend(recording, clock_ns(CLOCK_MONOTONIC));
	for (struct absentee *absentee = absentees; absentee; absentee = absentee->hh.next)
		record(absentee, recording);
}
