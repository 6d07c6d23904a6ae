#include "attach/perf_engine.h"

#include "common/cleanup.h"
#include "common/os/ptrace/machine.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

enum {
	/* Buffers are locked memory, of which a user usually has 8 MB. So the more there are, the
	 * smaller they get. The smallest holds three snapshots. */
	SMALLEST_BUFFER = 4 * PERF_STACK_COPY,
	LARGEST_BUFFER = 2 << 20,
	ROOMY_TOTAL = 4 << 20,
};
#define BUFFERED_NS (48 * MILLISECOND_NS) /* How long a busy machine may keep us away. */
#define AT_ONCE_NS (30 * MICROSECOND_NS)

struct perf_event {
	int fd;
	struct perf_event_mmap_page *control; /* The buffer follows its page. */
	size_t capacity;
	uint64_t period_ns;
	bool is_hurried; /* Its period is still AT_ONCE_NS. */
	bool is_limited; /* It disables itself at the next snapshot. */
};

static bool sees_kernel;
static size_t total_capacity;

static int open_event(int tid, uint64_t period_ns)
{
	struct perf_event_attr event = { .type = PERF_TYPE_SOFTWARE,
					 .size = sizeof event,
					 .config = PERF_COUNT_SW_TASK_CLOCK,
					 .sample_period = period_ns,
					 .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER |
							PERF_SAMPLE_STACK_USER,
					 .sample_regs_user = machine_perf_registers(),
					 .sample_stack_user = PERF_STACK_COPY,
					 .use_clockid = 1,
					 .clockid = CLOCK_MONOTONIC,
					 .disabled = 1,
					 .exclude_kernel = !sees_kernel,
					 .exclude_hv = 1 };
	return (int)syscall(SYS_perf_event_open, &event, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

int perf_engine_check(int tid)
{
	/* It stays open: a system's first event takes many milliseconds to set up. */
	static int kept = -1;
	if (kept < 0) {
		sees_kernel = true;
		kept = open_event(tid, SECOND_NS);
	}
	if (kept < 0) {
		sees_kernel = false;
		kept = open_event(tid, SECOND_NS);
	}
	return kept < 0 ? errno : 0;
}

bool perf_engine_sees_kernel(void)
{
	return sees_kernel;
}

static size_t wanted_capacity(int64_t period_ns)
{
	size_t capacity = SMALLEST_BUFFER;
	while (capacity < (size_t)(BUFFERED_NS / period_ns) * PERF_STACK_COPY &&
	       capacity < LARGEST_BUFFER && total_capacity + 2 * capacity <= ROOMY_TOTAL)
		capacity *= 2;
	return capacity;
}

struct perf_event *perf_event_open(int tid, int64_t period_ns, bool at_once)
{
	AUTO_CLOSE int fd = open_event(tid, at_once ? AT_ONCE_NS : period_ns);
	for (size_t capacity = wanted_capacity(period_ns); fd >= 0 && capacity >= SMALLEST_BUFFER;
	     capacity /= 2) {
		void *memory = mmap(NULL, getpagesize() + capacity, PROT_READ | PROT_WRITE,
				    MAP_SHARED, fd, 0);
		if (memory == MAP_FAILED)
			continue;
		ioctl(fd, at_once ? PERF_EVENT_IOC_REFRESH : PERF_EVENT_IOC_ENABLE, at_once);
		total_capacity += capacity;
		struct perf_event perf_event = { take_fd(&fd), memory,	capacity,
						 period_ns,    at_once, at_once };
		return xmemdup(&perf_event, sizeof perf_event);
	}
	return NULL;
}

void perf_event_close(struct perf_event *perf_event)
{
	if (!perf_event)
		return;
	total_capacity -= perf_event->capacity;
	munmap(perf_event->control, getpagesize() + perf_event->capacity);
	close(perf_event->fd);
	free(perf_event);
}

/* The record at `position`, copied only if it goes round the buffer's end. */
static const struct perf_event_header *record_at(const struct perf_event *perf_event,
						 uint64_t position)
{
	static uint64_t joined[(UINT16_MAX + 1) / sizeof(uint64_t)];
	const char *buffer = (const char *)perf_event->control + getpagesize();
	size_t offset = position % perf_event->capacity, before_end = perf_event->capacity - offset;
	const struct perf_event_header *record = (const void *)(buffer + offset);
	if (record->size <= before_end)
		return record;
	memcpy(mempcpy(joined, record, before_end), buffer, record->size - before_end);
	return (const void *)joined;
}

/* Its words: the time, the kind of registers, those, the room for the stack, that room, and the
 * part used. */
static bool parse_sample(const struct perf_event_header *record, struct snapshot *snapshot)
{
	const uint64_t *words = (const void *)(record + 1);
	snapshot->time_ns = (int64_t)*words++;
	if (words[0] != PERF_SAMPLE_REGS_ABI_64)
		return false;
	machine_take_perf_registers(&snapshot->registers, words + 1);
	const uint64_t *room = words + 1 + __builtin_popcountll(machine_perf_registers());
	snapshot->stack = (struct stack_copy){ snapshot->registers.value[DW_SP],
					       *room ? room[1 + *room / sizeof *room] : 0,
					       (const void *)(room + 1) };
	bool in_kernel = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
	snapshot->kernel_work = machine_is_at_system_call(&snapshot->registers)
					? WIRE_SAMPLE_SYSTEM_CALL
				: in_kernel ? WIRE_SAMPLE_PAGE_FAULT
					    : 0;
	return true;
}

uint64_t perf_event_drain(struct perf_event *perf_event,
			  void (*take)(void *context, const struct snapshot *snapshot),
			  void *context)
{
	if (perf_event->is_hurried)
		ioctl(perf_event->fd, PERF_EVENT_IOC_PERIOD, &perf_event->period_ns);
	perf_event->is_hurried = false;
	uint64_t head = __atomic_load_n(&perf_event->control->data_head, __ATOMIC_ACQUIRE),
		 lost = 0;
	for (uint64_t tail = perf_event->control->data_tail; tail < head;) {
		const struct perf_event_header *record = record_at(perf_event, tail);
		struct snapshot snapshot = { 0 };
		if (record->type == PERF_RECORD_LOST)
			lost += ((const uint64_t *)(record + 1))[1];
		if (record->type == PERF_RECORD_SAMPLE && parse_sample(record, &snapshot))
			take(context, &snapshot);
		if (record->type == PERF_RECORD_SAMPLE && perf_event->is_limited) {
			perf_event->is_limited = false;
			ioctl(perf_event->fd, PERF_EVENT_IOC_ENABLE, 0);
		}
		tail += record->size;
		__atomic_store_n(&perf_event->control->data_tail, tail, __ATOMIC_RELEASE);
	}
	return lost;
}

int64_t perf_event_read_clock(const struct perf_event *perf_event)
{
	int64_t time_ns;
	return read(perf_event->fd, &time_ns, sizeof time_ns) == sizeof time_ns ? time_ns : 0;
}
