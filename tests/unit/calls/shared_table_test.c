/* The table of the exact modes: threads add probes, paths and counts while the collector reads. */
// NOLINTBEGIN(bugprone-suspicious-include): they are in no archive.
#include "sampler/instrument/call_paths_sigsafe.c"
#include "sampler/instrument/call_stack_sigsafe.c"
#include "sampler/instrument/call_table_sigsafe.c"
#include "sampler/instrument/plt_stubs_sigsafe.c"
#define counting_track counting_track_if_begun /* Two files have one of that name. */
#include "sampler/instrument/call_track_sigsafe.c"
// NOLINTEND(bugprone-suspicious-include)
#include "common/clock.h"
#include "tests/unit/calls/collector.h"
#include "tests/unit/suite.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { WRITERS = 4, FUNCTIONS = 400, WINDOWS = 20 };

/* PLT stubs for the rest of the sampler. */

struct process process;
_Thread_local struct thread *current_thread;
_Atomic uint32_t modules_unloads;
const char import_stubs[IMPORT_COUNT][IMPORT_STUB_BYTES];

long checked_system_call(long number, const long a[6])
{
	return syscall(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

void *own_map(size_t size, int flags, int fd)
{
	return mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);
}

void own_unmap(void *memory, size_t size)
{
	munmap(memory, size);
}

uint64_t own_address_limit(void)
{
	return UINT64_MAX;
}

int64_t kernel_clock_ns(clockid_t clock)
{
	return clock_ns(clock);
}

void run_on_own_stack(void (*job)(void *), void *argument)
{
	job(argument);
}

const struct code_range *modules_find(uintptr_t address)
{
	(void)address;
	return NULL;
}

void connection_warn(const char *text)
{
	ck_abort_msg("%s", text);
}

bool connection_send_memory(int socket, const struct wire_header *record, int file)
{
	(void)socket, (void)record;
	collector_take_table(file);
	return true;
}

struct writer {
	pthread_t thread;
	unsigned seed;
	int64_t calls[FUNCTIONS][CALLS_DEPTH];
};

static int threads_per_window;
static atomic_int windows_read, threads_ended;

/* A function at each depth, and within it two of the next. */
static void call(struct writer *writer, uintptr_t *slot, int depth)
{
	static const char slots[FUNCTIONS];
	uintptr_t function = rand_r(&writer->seed) % FUNCTIONS;
	char name[16];
	snprintf(name, sizeof name, "f%zu", function);
	uint32_t probe =
		probe_find((uintptr_t)&slots[function], function + 1)
			?: probe_for_import(&slots[function], name, PROBE_TIMED, 0, function + 1);
	import_entered(probe, slot, 0, true);
	writer->calls[function][depth]++;
	for (int i = 0; i < 2 && depth + 1 < CALLS_DEPTH; i++)
		call(writer, slot - 1, depth + 1);
	import_left(slot);
}

/* Each round is a brief thread to the sampler. They keep in step with the reader, so that neither
 * side can be done before the other has begun. Relaxed, as an order would hide races. */
static void *write_calls(void *argument)
{
	struct writer *writer = argument;
	for (int round = 0; round < WINDOWS * threads_per_window; round++) {
		while (atomic_load_explicit(&windows_read, memory_order_relaxed) <
		       round / threads_per_window)
			sched_yield();
		uintptr_t stack[CALLS_DEPTH] = { 0 };
		current_track = NULL;
		call(writer, &stack[CALLS_DEPTH - 1], 0);
		calls_end_thread();
		atomic_fetch_add_explicit(&threads_ended, 1, memory_order_relaxed);
	}
	return NULL;
}

static void read_windows(int64_t found[][CALLS_DEPTH])
{
	for (int window = 0; window < WINDOWS; window++) {
		while (atomic_load_explicit(&threads_ended, memory_order_relaxed) <
		       window * threads_per_window * WRITERS)
			sched_yield();
		atomic_fetch_add_explicit(&windows_read, 1, memory_order_relaxed);
		collector_add_window(found, false);
	}
}

/* The second time there are so many threads that they take over each other's tracks. */
START_TEST(every_call_is_in_just_one_window)
{
	static struct writer writers[WRITERS];
	static int64_t found[FUNCTIONS][CALLS_DEPTH];
	threads_per_window = _i ? 2 * SEPARATE_THREADS / (WRITERS * WINDOWS) : 5;
	ck_assert(call_table_create());
	counting.header.modes = CALL_MODE_IMPORTS;
	counting.own->is_counting = true;
	calls_share(-1);

	for (unsigned i = 0; i < WRITERS; i++) {
		writers[i].seed = i;
		ck_assert(!pthread_create(&writers[i].thread, NULL, write_calls, &writers[i]));
	}
	read_windows(found);
	for (int i = 0; i < WRITERS; i++)
		pthread_join(writers[i].thread, NULL);
	collector_add_window(found, true);

	ck_assert((counting.header.thread_count <= (uint32_t)threads_ended) == _i);
	for (int function = 0; function < FUNCTIONS; function++) {
		for (int depth = 0; depth < CALLS_DEPTH; depth++) {
			int64_t made = 0;
			for (int i = 0; i < WRITERS; i++)
				made += writers[i].calls[function][depth];
			ck_assert_int_eq(found[function][depth], made);
		}
	}
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, every_call_is_in_just_one_window, 0, 2);
}
