/* gaps DEPTH [CONTROL ACK]: reads the clock in a tight loop, so many frames deep, and prints the
 * nanoseconds that a sample at 250 Hz takes from it, and those that an empty signal handler takes.
 * Each is what goes missing in 4 ms, less the same with neither. The three take turns, as the
 * machine drifts by more than that. The median of many stretches ignores a rare long interruption.
 *
 * Signals are switched off by the mask, and perf through its two pipes. */
#include "common/clock.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum way { NEITHER, EMPTY_HANDLER, PROFILER, WAYS };
enum { TURNS = 20, STRETCHES_PER_TURN = 5, STRETCHES = TURNS * STRETCHES_PER_TURN };
#define STRETCH_NS (4 * MILLISECOND_NS)
#define SHORTEST_GAP_NS 500

static int64_t missing_ns[WAYS][STRETCHES];
static int control = -1, acknowledgements = -1;

static void on_tick(int signo)
{
	(void)signo;
}

static void start_empty_handler(void)
{
	const struct timespec period = { .tv_nsec = STRETCH_NS };
	timer_t timer;
	signal(SIGUSR1, on_tick);
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1 };
	if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0 ||
	    timer_settime(timer, 0, &(struct itimerspec){ { .tv_nsec = STRETCH_NS / 2 }, period },
			  NULL) != 0)
		abort();
}

static void switch_to(enum way way)
{
	const char *command = way == PROFILER ? "enable\n" : "disable\n";
	char reply[16];
	if (control >= 0 && (write(control, command, strlen(command)) < 0 ||
			     read(acknowledgements, reply, sizeof reply) < 0))
		abort();
	/* A sampler may wrap every function of libc that could do this. */
	uint64_t mask = (way != PROFILER) << (SIGPROF - 1) | (way != EMPTY_HANDLER)
								     << (SIGUSR1 - 1);
	long result = SYS_rt_sigprocmask;
	register long size __asm__("r10") = sizeof mask;
	__asm__ volatile("syscall"
			 : "+a"(result)
			 : "D"(SIG_SETMASK), "S"(&mask), "d"(NULL), "r"(size)
			 : "rcx", "r11", "memory");
}

static int64_t missing_in_stretch(void)
{
	int64_t began = clock_ns(CLOCK_MONOTONIC), missing = 0;
	for (int64_t before = began, now; before - began < STRETCH_NS; before = now) {
		now = clock_ns(CLOCK_MONOTONIC);
		missing += now - before >= SHORTEST_GAP_NS ? now - before : 0;
	}
	return missing;
}

__attribute__((noinline)) static void measure(void)
{
	for (int turn = 0; turn < WAYS * TURNS; turn++) {
		switch_to(turn % WAYS);
		missing_in_stretch(); /* It holds the switch's own aftermath. */
		for (int i = 0; i < STRETCHES_PER_TURN; i++)
			missing_ns[turn % WAYS][turn / WAYS * STRETCHES_PER_TURN + i] =
				missing_in_stretch();
	}
}

__attribute__((noinline)) static void go_down(long depth);

/* Two functions take turns, as an unwinder may have a short cut for plain recursion. */
__attribute__((noinline)) static void go_further(long depth)
{
	go_down(depth - 1);
}

static void go_down(long depth)
{
	if (depth > 0)
		go_further(depth - 1);
	else
		measure();
}

static int compare(const void *a, const void *b)
{
	int64_t difference = *(const int64_t *)a - *(const int64_t *)b;
	return difference < 0 ? -1 : difference > 0;
}

int main(int argc, char **argv)
{
	if (argc > 3) {
		control = open(argv[2], O_WRONLY);
		acknowledgements = open(argv[3], O_RDONLY);
	}
	start_empty_handler();
	go_down(argc > 1 ? strtol(argv[1], NULL, 10) : 0);
	int64_t medians[WAYS];
	for (enum way way = 0; way < WAYS; way++) {
		qsort(missing_ns[way], STRETCHES, sizeof(int64_t), compare);
		medians[way] = missing_ns[way][STRETCHES / 2];
	}
	printf("%" PRId64 " %" PRId64 "\n", medians[PROFILER] - medians[NEITHER],
	       medians[EMPTY_HANDLER] - medians[NEITHER]);
	return 0;
}
