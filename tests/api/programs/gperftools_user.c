// Does what each letter of its argument says. It is linked with the real libprofiler.
#include "tests/api/programs/work.h"

#include <gperftools/profiler.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

WORK(first)
WORK(second)
WORK(outside)

static volatile int is_wanted = 1;

static int keeps(void *flag)
{
	return *(volatile int *)flag;
}

static atomic_int is_in_filter, has_stopped;

static int dawdles(void *unused)
{
	(void)unused;
	is_in_filter = 1;
	usleep(300000);
	is_in_filter = 0;
	return 0;
}

static void *compute_until_stopped(void *unused)
{
	while (!has_stopped)
		continue;
	return unused;
}

static void stop_during_filter(void)
{
	pthread_t thread;
	ProfilerStartWithOptions("b.prof", &(struct ProfilerOptions){ dawdles, NULL });
	pthread_create(&thread, NULL, compute_until_stopped, NULL);
	while (!is_in_filter)
		usleep(1000);
	ProfilerStop();
	printf("%d\n", is_in_filter);
	has_stopped = 1;
	pthread_join(thread, NULL);
}

static void print_state(void)
{
	struct ProfilerState state;
	ProfilerGetCurrentState(&state);
	printf("%d %d %s %d\n", state.enabled, ProfilingIsEnabledForAllThreads(),
	       state.profile_name, state.samples_gathered > 0);
}

int main(int argc, char **argv)
{
	struct ProfilerOptions filtered = { keeps, (void *)&is_wanted };
	for (const char *step = argc > 1 ? argv[1] : ""; *step; step++) {
		switch (*step) {
		case 'A':
		case 'B':
		case 'X':
			printf("%d\n", !!ProfilerStart(*step == 'A'   ? "a%p.prof"
						       : *step == 'B' ? "b.prof"
								      : "missing/x.prof"));
			break;
		case 'O':
			ProfilerStartWithOptions("b.prof", &filtered);
			break;
		case 'D':
			stop_during_filter();
			break;
		case 'F':
			ProfilerFlush();
			break;
		case 'S':
			ProfilerStop();
			break;
		case 'm':
			printf("%d\n", rename("b.prof", "moved.prof"));
			break;
		case '1':
			first(0.1, 0.05);
			break;
		case '2':
			second(0.1, 0.05);
			break;
		case 'o':
			is_wanted = 0;
			outside(0.1, 0.05);
			is_wanted = 1;
			break;
		case 'e':
			puts(getenv("CPUPROFILE"));
			break;
		case '?':
			print_state();
			break;
		default:
			raise(*step == 'k' ? SIGKILL : SIGUSR2);
		}
	}
	return 0;
}
