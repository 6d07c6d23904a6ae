#include "daemon/collector/waits/marks.h"

#include "common/protocol/ring.h"
#include "daemon/collector/waits/kin.h"

enum { LOGS = 4096, WAKES_KEPT = 4 };
#define RENEWED_FOR_NS SECOND_NS		  /* After a sleeper was last seen there. */
#define SPREAD_INTERVAL_NS (100 * MILLISECOND_NS) /* For the processes that have come since. */
#define SLOWEST_WAKE_NS MILLISECOND_NS		  /* From its record to the wake-up itself. */

/* Two addresses may share one, and then lose some of their wakers. */
struct wake_log {
	uint64_t address;
	int pid; /* 0 if it is shared. */
	uint32_t count;
	bool is_woken_by_sleepers;
	int64_t wanted_ns, spread_ns;
	struct wake {
		int64_t time_ns;
		uint32_t waker;
	} wakes[WAKES_KEPT];
};

static struct wake_log logs[LOGS];

static int scope_of(const struct process *process, struct mark mark)
{
	return mark.is_shared ? 0 : process->origin->pid;
}

static struct wake_log *place_of(uint64_t address, int pid)
{
	return &logs[scramble(address ^ scramble(pid)) % LOGS];
}

static struct wake_log *find_log(uint64_t address, int pid)
{
	struct wake_log *log = place_of(address, pid);
	return log->address == address && log->pid == pid ? log : NULL;
}

/* The object may start in the line before. */
static void hint(_Atomic uint8_t *hints, uint64_t address)
{
	enum { LARGEST_OBJECT = 48 };
	const uint32_t places[] = { mark_hint(address), mark_hint(address - LARGEST_OBJECT + 1) };
	for (size_t i = 0; address && i < COUNT_OF(places); i++)
		if (!atomic_load_explicit(&hints[places[i]], memory_order_relaxed))
			atomic_store_explicit(&hints[places[i]], 1, memory_order_relaxed);
}

void marks_hint(const struct process *process, uint64_t address)
{
	hint(process->control->marks.hints, address);
}

void marks_tidy(struct process *process, int64_t now_ns)
{
	if (!process->stale_hints_ns || now_ns - process->stale_hints_ns < RENEWED_FOR_NS)
		return;
	process->stale_hints_ns = 0;
	struct wait_marks *marks = &process->control->marks;
	_Atomic uint8_t needed[MARK_HINTS] = { 0 };
	for (size_t set = 0; set < COUNT_OF(marks->sets); set++)
		for (int way = 0; way < MARK_WAYS; way++)
			hint(needed, marks->sets[set][way]);
	for (size_t i = 0; i < WATCHED_LOCKS; i++)
		hint(needed, marks->locks[i].word);
	for (size_t i = 0; i < MARK_HINTS; i++)
		if (!needed[i] && marks->hints[i])
			marks->hints[i] = 0;
}

static void put_mark(const struct process *process, uint64_t address)
{
	if (!process->control)
		return;
	_Atomic uint64_t *set = marks_near(&process->control->marks, address), *free_way = NULL;
	for (int way = 0; way < MARK_WAYS; way++) {
		if (set[way] == address)
			return;
		free_way = set[way] ? free_way : &set[way];
	}
	*(free_way ?: &set[random() % MARK_WAYS]) = address;
	marks_hint(process, address);
}

void marks_set(const struct process *process, struct mark mark, int64_t now_ns)
{
	if (!mark.address || !process->control)
		return;
	put_mark(process, mark.address);
	int pid = scope_of(process, mark);
	struct wake_log *log = place_of(mark.address, pid);
	if (!find_log(mark.address, pid))
		*log = (struct wake_log){ .address = mark.address, .pid = pid };
	log->wanted_ns = now_ns;
	if (!mark.is_shared || now_ns - log->spread_ns < SPREAD_INTERVAL_NS)
		return;
	log->spread_ns = now_ns;
	for (const struct process *other = kin_first(); other; other = other->next_kin)
		if (other->recording == process->recording)
			put_mark(other, mark.address);
}

/* Records are read once a round, so a mark that is put back here costs one record a round. */
void marks_take_wake(struct process *process, uint64_t address, uint32_t tid, int64_t time_ns)
{
	struct wake_log *log = find_log(address, process->origin->pid) ?: find_log(address, 0);
	if (process->control && !process->stale_hints_ns)
		process->stale_hints_ns = process->os->now_ns();
	if (!log || !address || thread_label(process, tid) >= WAKER_PROCESS)
		return;
	log->wakes[log->count++ % WAKES_KEPT] =
		(struct wake){ time_ns, thread_label(process, tid) };
	const struct thread *waker = thread_find(process, tid);
	log->is_woken_by_sleepers |= waker && waker->polled.last_futex == address;
	if (time_ns - log->wanted_ns < RENEWED_FOR_NS)
		put_mark(process, address);
}

bool marks_is_woken_by_sleepers(const struct process *process, struct mark mark)
{
	const struct wake_log *log = find_log(mark.address, scope_of(process, mark));
	return log && log->is_woken_by_sleepers;
}

/* The first wake after the sleeper was last seen; failing that, the last that may have
 * come before. */
uint32_t marks_find_waker(const struct process *process, const struct wait *wait)
{
	const struct wake_log *log = find_log(wait->mark.address, scope_of(process, wait->mark));
	const struct wake *after = NULL, *before = NULL;
	for (size_t i = 0; log && i < MIN(log->count, WAKES_KEPT); i++) {
		const struct wake *wake = &log->wakes[i];
		if (wake->time_ns > wait->ended_ns ||
		    wake->time_ns < MAX(wait->last_seen_ns - wait->queued_ns, wait->first_seen_ns) -
					    SLOWEST_WAKE_NS)
			continue;
		if (wake->time_ns < wait->last_seen_ns)
			before = !before || wake->time_ns > before->time_ns ? wake : before;
		else
			after = !after || wake->time_ns < after->time_ns ? wake : after;
	}
	return after ? after->waker : before ? before->waker : 0;
}
