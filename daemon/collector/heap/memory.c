#include "daemon/collector/heap/memory.h"

#include "common/cleanup.h"
#include "common/os/proc_status.h"
#include "common/protocol/markers.h"
#include "daemon/collector/heap/holdings.h"

/* A process that is killed says nothing, so its size is read meanwhile, less often as it ages. */
enum { READINGS_PER_AGE = 4, HEAP_READINGS_PER_AGE = 200 };
#define FIRST_READING_NS (100 * MILLISECOND_NS)
#define FIRST_HEAP_READING_NS (10 * MILLISECOND_NS)
#define MOST_BETWEEN_READINGS_NS SECOND_NS
#define MAX_BYTES (INT64_C(1) << 48)

void memory_open(struct process *process, bool has_heap)
{
	struct process_memory *memory = &process->memory;
	memory->opened_ns = memory->read_ns = process->os->now_ns();
	memory->holdings = has_heap ? holdings_create() : NULL;
	if (has_heap && process->is_resumed)
		process_warn(process, "what it allocated before this collector started is missing "
				      "from its heap");
}

static void chart(struct process *process, int64_t now_ns, struct memory_level level)
{
	struct recording *recording = process->recording;
	struct memory_level *all = &recording->memory_level, *own = &process->memory.charted;
	all->heap += level.heap - own->heap;
	all->resident += level.resident - own->resident;
	*own = level;
	memory_chart_add(&recording->memory_chart, now_ns, *all);
}

static void chart_present(struct process *process, int64_t now_ns)
{
	const struct process_memory *memory = &process->memory;
	if (memory->holdings)
		chart(process, now_ns,
		      (struct memory_level){ MIN(holdings_bytes(memory->holdings), MAX_BYTES),
					     memory->resident });
}

void memory_close(struct process *process)
{
	struct memory_level *all = &process->recording->memory_level;
	all->heap -= process->memory.charted.heap;
	all->resident -= process->memory.charted.resident;
	holdings_free(TAKE(process->memory.holdings));
}

static struct row_key key_for(const struct process *process, struct stack *stack, uint32_t tid)
{
	return (struct row_key){
		.stack = stack, .origin = process->origin, .kind = SAMPLE_HEAP, .tid = tid
	};
}

void memory_take_allocation(const struct thread *thread, struct stack *stack,
			    const struct wire_allocation *sample, int64_t now_ns)
{
	struct process *process = thread->process;
	if (!process->memory.holdings)
		return;
	struct row_key key = key_for(process, stack, thread_label(process, thread->tid));
	memcpy(key.thread, thread->account.key.thread, sizeof key.thread);
	if (!holdings_add(process->memory.holdings, key, sample, now_ns))
		process_warn(process,
			     "too many of its sampled blocks are live, so some are missing "
			     "from what is in use; a longer --heap-period would help");
	chart_present(process, now_ns);
}

void memory_take_release(struct process *process, const struct wire_release *record)
{
	struct holdings *holdings = process->memory.holdings;
	if (holdings && record->header.flags & WIRE_RELEASE_RANGE)
		holdings_release_range(holdings, record->block, record->size);
	else if (holdings)
		holdings_release_block(holdings, record->block);
}

void memory_take_loss(struct process *process, const struct wire_heap_loss *record)
{
	if (!process->memory.holdings)
		return;
	AUTO_STACK struct stack *marker = stack_of_marker(MARKER_LOST);
	struct row_key key = key_for(process, marker, thread_label(process, process->own_pid));
	recording_add_row(
		process->recording, &key,
		(struct values){ { [HEAP_ALLOC_SPACE] = (int64_t)MIN(record->bytes, MAX_BYTES) } },
		(struct interval){ 0 });
	process_warn(process, WARNING_FELL_BEHIND ", so some allocations are " MARKER_LOST
						  ", and missing from what is in use");
	if (!(record->header.flags & WIRE_HEAP_LOSS_OF_RELEASE))
		return;
	/* Any of them may be the one, and must not pass for a leak. */
	holdings_release_all(process->memory.holdings);
	process_warn(process,
		     "word of some frees was lost, so all that it had allocated until then "
		     "is missing from what is in use");
}

static void note_peak(struct process *process, int64_t bytes)
{
	process->memory.peak_resident = MAX(process->memory.peak_resident, MIN(bytes, MAX_BYTES));
}

/* Its first figure may be that of the program which it has replaced. */
void memory_take_report(struct process *process, const struct wire_thread *report)
{
	int64_t *first = &process->memory.first_reported_peak;
	*first = *first ?: report->peak_resident;
	if (report->peak_resident > *first)
		note_peak(process, report->peak_resident);
}

static void read_size(struct process *process, int64_t now_ns)
{
	struct proc_status status;
	process->memory.read_ns = now_ns;
	if (!process->procfs_pid || process->exec.time_ns ||
	    !proc_status_read(process->procfs_pid, process->procfs_pid, &status) ||
	    !status.resident)
		return;
	process->memory.resident = status.resident;
	note_peak(process, status.peak_resident);
}

void memory_attend(struct process *process, int64_t now_ns)
{
	const struct process_memory *memory = &process->memory;
	int64_t age_ns = now_ns - memory->opened_ns,
		interval_ns = memory->holdings
				      ? MAX(age_ns / HEAP_READINGS_PER_AGE, FIRST_HEAP_READING_NS)
				      : MAX(age_ns / READINGS_PER_AGE, FIRST_READING_NS);
	if (process->awake.list.count &&
	    now_ns - memory->read_ns >= MIN(interval_ns, MOST_BETWEEN_READINGS_NS))
		read_size(process, now_ns);
	if (memory->holdings)
		holdings_prove(memory->holdings, now_ns);
	chart_present(process, now_ns);
}

void memory_reconcile(struct process *process, int64_t now_ns, bool can_be_read, bool is_final)
{
	struct recording *recording = process->recording;
	if (can_be_read)
		read_size(process, now_ns);
	recording->peak_resident = MAX(recording->peak_resident, process->memory.peak_resident);
	if (!process->memory.holdings)
		return;
	recording->has_heap = true;
	holdings_prove(process->memory.holdings, is_final ? INT64_MAX : now_ns);
	holdings_report(process->memory.holdings, recording);
	chart_present(process, now_ns);
}

void memory_add_past(const struct process *process, struct recording *recording)
{
	if (process->memory.holdings)
		holdings_add_past(process->memory.holdings, &recording->rows);
}
