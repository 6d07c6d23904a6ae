#include "daemon/collector/private.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/os/exit_watch.h"
#include "common/protocol/poll_budget.h"
#include "common/protocol/process_tree.h"
#include "daemon/collector/aggregate/folding.h"
#include "daemon/collector/collector.h"
#include "daemon/collector/gperftools_spans.h"
#include "daemon/collector/output/call_warnings.h"
#include "daemon/collector/output/checkpoint.h"
#include "daemon/collector/output/output_file.h"
#include "daemon/collector/target/strata.h"
#include "daemon/collector/unprofiled.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#define POLL_NS (20 * MILLISECOND_NS)
/* After the root's end: how soon the file is written again when another process has ended. */
#define REWRITE_AFTER_EXIT_NS (500 * MILLISECOND_NS)
#define CHECKPOINT_NS (8 * SECOND_NS) /* With naming and writing, the file lags ten at most. */
/* How long a child that was announced may take to connect. It never does if it is static, or has
 * no LD_PRELOAD. */
#define MAX_LINGER_NS SECOND_NS
#define BRIEF_LINGER_NS (100 * MILLISECOND_NS) /* While the root's exit waits. */

enum { MANY_CLIENTS = 100 };

static struct tree tree;
static struct recording *recording;
static struct output_file output;
static int outcome_fd = -1;
static size_t departures;
static int root_pid;
static bool has_seen_root;

static void identify(struct hello *hello)
{
	const struct wire_header *wire = &hello->wire->header;
	const char *pid = hello->labels + strlen(hello->labels) + 1;
	if (!(wire->flags & WIRE_HELLO_REMOTE_SAMPLER) || hello->uid != geteuid() ||
	    pid >= (const char *)wire + wire->size)
		return;
	hello->has_remote_sampler = true;
	hello->pid = MAX(0, atoi(pid));
	AUTO_FREE char *folder = xasprintf("/proc/%d", hello->pid);
	struct stat status;
	if (stat(folder, &status) == 0)
		hello->uid = status.st_uid;
}

static struct recording *admit(const struct hello *hello, struct error *err)
{
	if (hello->wire->token == tree.token || hello->uid == geteuid()) {
		unprofiled_forget(hello->pid);
		has_seen_root |= hello->pid == root_pid;
		if (!collector_census().arrivals) /* Times count from the program's start. */
			recording_restart_clock(recording);
		return recording;
	}
	error_set(err, "it is no member of this tree");
	return NULL;
}

static void on_leave(struct recording *unused)
{
	(void)unused;
	departures++;
}

static void announce(struct wire_notice notice)
{
	const char *emptiness = notice.kind == WIRE_NOTICE_WRITTEN && !recording->rows
					? calls_explain_lack(recording)
					: NULL;
	if (emptiness) {
		notice = (struct wire_notice){ .header.flags = WIRE_NOTICE_EMPTY,
					       .kind = WIRE_NOTICE_FAILED };
		snprintf(notice.text, sizeof notice.text, "%s", emptiness);
	}
	collector_notify(notice.kind, notice.text);
	if (outcome_fd >= 0)
		send(outcome_fd, &notice, sizeof notice, MSG_NOSIGNAL);
	close_fd(&outcome_fd);
}

static void announce_text(enum wire_notice_kind kind, const char *text)
{
	struct wire_notice notice = { .kind = kind };
	snprintf(notice.text, sizeof notice.text, "%.1000s", text);
	announce(notice);
}

static void on_written(const char *path, const struct wire_notice *notice, const char *rescue_path)
{
	(void)path;
	static char rescued[PATH_MAX];
	if (rescue_path) { /* What descendants still add goes there too. */
		snprintf(rescued, sizeof rescued, "%s", rescue_path);
		output.path = rescued;
	}
	announce(*notice);
}

struct written {
	int64_t time_ns; /* 0 before the first time. */
	uint64_t changes;
	size_t departures;
};

static struct written write_profile(struct written before)
{
	collector_flush(RECONCILE_FOR_FILE);
	unprofiled_flush(recording);
	if (collector_census().arrivals == 0) {
		announce_text(WIRE_NOTICE_FAILED, "no process loaded the sampler");
	} else if (spans_replacement()) {
		while (!writer_is_idle())
			collector_turn(INT64_MAX);
		announce_text(WIRE_NOTICE_WRITTEN, spans_replacement());
	} else if (!before.time_ns || before.changes != recording->changes ||
		   collector_census().waiting) {
		struct recording *snapshot = recording_snapshot(recording, false);
		if (!snapshot->period_ns)
			recording_comment(snapshot, "warning",
					  "no program matched SLEEPY_PROGRAMS");
		checkpoint_forget();
		output_file_write(output, snapshot, on_written);
	}
	return (struct written){ clock_ns(CLOCK_MONOTONIC), recording->changes, departures };
}

static bool is_write_due(struct written written, struct census census, int64_t now_ns)
{
	return !written.time_ns || census.waiting ||
	       (departures != written.departures &&
		(!census.active || now_ns - written.time_ns >= REWRITE_AFTER_EXIT_NS));
}

static void keep_up(bool is_written_once, bool has_root_ended)
{
	collector_flush(RECONCILE_ROUTINE);
	unprofiled_flush(recording);
	if (!spans_are_open() && folding_bound_rows(recording))
		checkpoint_forget();
	if (!is_written_once && !spans_replacement() && recording->rows)
		checkpoint_write(recording, output.path,
				 has_root_ended ? NULL
						: "this is not the whole run: the program had not "
						  "ended when the file was last written");
}

static void note_survivors(void)
{
	int64_t until_ns = clock_ns(CLOCK_MONOTONIC) + BRIEF_LINGER_NS;
	while (collector_census().spawns >= collector_census().arrivals &&
	       clock_ns(CLOCK_MONOTONIC) < until_ns)
		collector_turn(until_ns);
	collector_flush(RECONCILE_ROUTINE);
	if (collector_census().active)
		recording_comment(recording, "warning",
				  "some processes outlived the command; a stream is written only "
				  "once, so their later time is missing");
}

/* Returns when the tree has ended and the file is up to date, or recording is to stop. */
static struct written follow_tree(const struct private_options *options)
{
	struct exit_watch root;
	exit_watch_start(&root, options->root);
	struct written written = { 0 };
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC), active_ns = now_ns, next_census_ns = 0;
	int64_t checkpoint_ns = now_ns + CHECKPOINT_NS;
	bool is_written_once = output_file_is_written_once(output);
	int64_t stop_ns = options->duration_ns ? now_ns + options->duration_ns : INT64_MAX;
	while (now_ns < stop_ns && !loop_was_asked_to_stop()) {
		collector_turn(MIN(stop_ns, now_ns + POLL_NS));
		now_ns = clock_ns(CLOCK_MONOTONIC);
		unprofiled_attend(recording, now_ns);
		if (now_ns < next_census_ns)
			continue;
		struct census census = collector_census();
		if (census.active > MANY_CLIENTS) /* Counting them takes a while. */
			next_census_ns = now_ns + 2 * POLL_NS;
		active_ns = census.active ? now_ns : active_ns;
		if (!writer_is_idle())
			continue;
		bool has_root_ended =
			written.time_ns || census.waiting || exit_watch_has_ended(&root);
		if (has_root_ended && has_seen_root)
			recording_comment(recording, COMMENT_RUN, "whole");
		if (has_root_ended && is_written_once)
			break;
		if (now_ns >= checkpoint_ns &&
		    !(has_root_ended && is_write_due(written, census, now_ns))) {
			checkpoint_ns = now_ns + CHECKPOINT_NS;
			keep_up(is_written_once, has_root_ended);
			continue;
		}
		if (!has_root_ended)
			continue;
		bool expects_child =
			census.spawns >= census.arrivals && now_ns - active_ns < MAX_LINGER_NS;
		if (is_write_due(written, census, now_ns))
			written = write_profile(written);
		else if (!census.active && !expects_child)
			break;
	}
	if (is_written_once && (collector_census().waiting || exit_watch_has_ended(&root)))
		note_survivors();
	exit_watch_stop(&root);
	return written;
}

/* A program that is pinned to a CPU should not have to share it with us. But we inherit its
 * seccomp filter, and services are commonly killed for this call. */
static void leave_programs_cpus(void)
{
	if (prctl(PR_GET_SECCOMP) != 0)
		return;
	cpu_set_t all;
	memset(&all, 0xff, sizeof all);
	sched_setaffinity(0, sizeof all, &all);
}

bool private_run(const struct private_options *options, struct error *err)
{
	static const struct policy policy = { .admit = admit,
					      .on_leave = on_leave,
					      .identify = identify };
	const char *description = getenv(TREE_VARIABLE);
	if (!description || !tree_parse(description, &tree))
		return error_set(err, "--private is for libsleepy.so and `sleepy record` alone");
	closefrom(TREE_STREAM_FD + 1);
	outcome_fd = fcntl(TREE_OUTCOME_FD, F_GETFD) < 0 ? -1 : TREE_OUTCOME_FD;
	output = (struct output_file){ options->output,
				       fcntl(TREE_STREAM_FD, F_GETFD) < 0 ? -1 : TREE_STREAM_FD };
	if (chdir("/") != 0) /* The program's folder may be on a disk that it wants to unmount. */
		perror("sleepyd: /");
	leave_programs_cpus();
	if (!loop_open(err))
		return false;
	recording = recording_create();
	root_pid = options->root;
	int64_t budget;
	if (poll_budget_parse(getenv("SLEEPY_POLL_BUDGET") ?: "", &budget))
		strata_set_budget(budget);
	spans_allow();
	folding_limit_labels();
	collector_open(TREE_LISTENER_FD, &policy);

	struct written written = follow_tree(options);
	collector_finish(true);
	write_profile(written);
	while (!writer_is_idle())
		collector_turn(INT64_MAX);
	close_fd(&output.stream);
	collector_close();
	recording_free(recording);
	return true;
}
