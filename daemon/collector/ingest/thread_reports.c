#include "daemon/collector/ingest/thread_reports.h"

#include "common/clock.h"
#include "common/protocol/markers.h"
#include "daemon/collector/aggregate/state.h"
#include "daemon/collector/heap/memory.h"
#include "daemon/collector/offcpu/poller.h"
#include "daemon/collector/offcpu/round.h"
#include "daemon/collector/target/labels.h"

enum { MAX_THREADS = 1 << 16 };
#define MAX_CLOCK_NS (INT64_C(1) << 60)
#define LEAST_SHIFT_NS (2 * MILLISECOND_NS) /* Less may come from reading the clocks in turn. */

void thread_reports_take_clocks(struct client *client, const struct wire_clocks *clocks)
{
	if (clocks->time_ns <= 0 || clocks->time_ns > MAX_CLOCK_NS || clocks->unix_ns <= 0)
		return;
	int64_t before_ns = clock_ns(CLOCK_MONOTONIC), unix_ns = clock_ns(CLOCK_REALTIME),
		after_ns = clock_ns(CLOCK_MONOTONIC);
	int64_t age_ns = MAX(0, unix_ns - clocks->unix_ns),
		shift_ns = before_ns - age_ns - clocks->time_ns;
	if (llabs(shift_ns) > LEAST_SHIFT_NS + after_ns - before_ns && age_ns < before_ns)
		client->clock_shift_ns = shift_ns;
}

/* A time that cannot be gives way to the time of reading. */
static int64_t time_of(const struct client *client, const struct wire_thread *report)
{
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	if (report->time_ns <= 0 || report->time_ns > MAX_CLOCK_NS)
		return now_ns;
	int64_t time_ns = report->time_ns + client->clock_shift_ns;
	return time_ns > 0 && time_ns <= now_ns ? time_ns : now_ns;
}

struct interval time_of_sample(const struct client *client, const struct wire_sample *sample)
{
	static int64_t grain_ns;
	struct timespec grain;
	if (!grain_ns && clock_getres(CLOCK_MONOTONIC_COARSE, &grain) == 0)
		grain_ns = timespec_ns(grain);
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	if (sample->time_ns <= 0 || sample->time_ns > MAX_CLOCK_NS)
		return (struct interval){ MIN(client->drained_ns, now_ns), now_ns };
	int64_t time_ns = MIN(MAX(sample->time_ns + client->clock_shift_ns, 0), now_ns);
	return client->has_remote_sampler
		       ? moment(time_ns)
		       : (struct interval){ time_ns, MIN(time_ns + 2 * grain_ns, now_ns) };
}

struct thread *thread_for_sample(struct client *client, uint32_t tid, int64_t now_ns)
{
	struct thread *thread = thread_find(&client->process, tid);
	if (thread && thread->missed_ns && now_ns - thread->missed_ns >= LATE_RECORDS_NS)
		poller_note_hidden(&client->process);
	if (thread)
		return thread->is_finished ? NULL : thread;
	return HASH_COUNT(client->process.threads) < MAX_THREADS
		       ? thread_begin(&client->process, tid, now_ns, -1)
		       : NULL;
}

static void record_start_up(struct thread *thread, const struct wire_thread *report)
{
	const struct process *process = thread->process;
	int64_t cpu_ns = MAX(0, report->cpu_ns - process->born.cpu_ns);
	int64_t waited_ns =
		process->born.time_ns ? thread->began_ns - process->born.time_ns - cpu_ns : 0;
	AUTO_STACK struct stack *marker = stack_of_marker(MARKER_START_UP);
	account_record(&thread->account,
		       entry_of(marker, STATE_COMPUTING, 0, cpu_ns, moment(thread->began_ns)));
	if (process->has_wall && waited_ns > 0)
		account_record(&thread->account, entry_of(marker, STATE_BLOCKED, 0, waited_ns,
							  moment(thread->began_ns)));
}

static void begin_thread(struct client *client, const struct wire_thread *report)
{
	bool resumed = report->header.flags & WIRE_THREAD_RESUMED;
	struct thread *thread = resumed ? thread_find(&client->process, report->tid) : NULL;
	if (!thread && HASH_COUNT(client->process.threads) < MAX_THREADS) {
		thread = thread_begin(&client->process, report->tid, time_of(client, report),
				      report->cpu_ns);
		thread->sleeps_when_reconciled = report->sleeps;
	}
	if (!thread || thread->is_finished)
		return;
	thread_take_report(thread, report);
	thread->sleeps = -1;
	if (report->header.flags & WIRE_THREAD_FIRST) {
		record_start_up(thread, report);
		recording_reach_back(client->process.recording, thread->began_ns);
		client->began_ns = MIN(client->began_ns, thread->began_ns);
	} else if (!resumed && !client->process.is_paused) {
		thread->account.start_up_ns = MAX(0, report->cpu_ns);
	}
}

void thread_reports_take(struct client *client, const struct wire_thread *report)
{
	if (report->cpu_ns > MAX_CLOCK_NS)
		return;
	memory_take_report(&client->process, report);
	if (report->header.type == WIRE_THREAD_BEGIN) {
		if (!client->counts_calls)
			begin_thread(client, report);
		return;
	}
	struct thread *thread = thread_find(&client->process, report->tid);
	if (report->header.type == WIRE_THREAD_NAME) {
		if (thread)
			thread_set_tick_name(thread, report->name);
		return;
	}
	if (thread && thread->missed_ns &&
	    time_of(client, report) - thread->missed_ns >= LATE_RECORDS_NS)
		poller_note_hidden(&client->process);
	if (thread && !thread->is_finished) {
		thread_take_report(thread, report);
		if (report->header.type != WIRE_EXEC) {
			round_finish_thread(thread, time_of(client, report));
			thread_end(thread, time_of(client, report));
		}
	}
	if (report->header.type == WIRE_THREAD_END)
		labels_forget_thread(&client->process, report->tid);
	if (report->header.type == WIRE_EXEC)
		client->process.exec =
			(struct exec_point){ time_of(client, report), MAX(0, report->cpu_ns) };
	if (report->header.type == WIRE_EXIT) {
		client->is_waiting = report->header.flags & WIRE_EXIT_WAITING;
		client->exit_ns = time_of(client, report);
	}
}
