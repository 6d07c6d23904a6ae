/* target STEP...: a program to attach to, which takes these steps in order. */
#include "tests/attach/watched_sleep.h"
#include "tests/e2e/programs/common.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

static char **rest;

/* The CPU clock is a system call, so unlike burn() this seldom reads it. */
KEEP static void spin(double seconds)
{
	for (double end = cpu_seconds() + seconds; cpu_seconds() < end;)
		for (volatile int i = 0; i < 300000; i++)
			continue;
}

KEEP static void work(void)
{
	spin(0.2);
}

KEEP static void nap(void)
{
	double start = wall_seconds();
	REQUIRE(watched_sleep(0.3));
	fprintf(stderr, "took nap %f\n", wall_seconds() - start);
}

KEEP static void read_zeros(int fd)
{
	static char buffer[1 << 20];
	for (int i = 0; i < 20; i++)
		REQUIRE(read(fd, buffer, sizeof buffer) == sizeof buffer);
}

/* Computes and lets the kernel work, in turns that are shorter than a period. */
static void alternate(void)
{
	int fd = open("/dev/zero", O_RDONLY);
	double start = cpu_seconds(), in_kernel = 0;
	while (cpu_seconds() - start < 0.8) {
		spin(0.0001);
		in_kernel -= cpu_seconds();
		read_zeros(fd);
		in_kernel += cpu_seconds();
	}
	fprintf(stderr, "took read_zeros %f\n", in_kernel);
}

KEEP static void descend(int kilobytes)
{
	volatile char frame[1000] = { 0 };
	if (kilobytes)
		descend(kilobytes - 1);
	else
		spin(0.4 + frame[0]);
}

static void *late_thread(void *unused)
{
	prctl(PR_SET_NAME, "late");
	work();
	nap();
	return unused;
}

static void *brief_thread(void *unused)
{
	for (volatile int i = 0; i < 300000; i++)
		continue;
	return unused;
}

static void *crowd_thread(void *unused)
{
	spin(0.015);
	return unused;
}

static void *idle_thread(void *gate)
{
	pthread_barrier_wait(gate);
	pthread_barrier_wait(gate);
	return NULL;
}

static void *waking_thread(void *gate)
{
	idle_thread(gate);
	nap();
	work();
	return NULL;
}

static void run_threads(int count, void *(*run)(void *))
{
	pthread_t threads[count];
	for (int i = 0; i < count; i++)
		REQUIRE(pthread_create(&threads[i], NULL, run, NULL) == 0);
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

/* Many threads wait, and then one of them works. */
static void wake_one_of_many(void)
{
	enum { MANY = 200 };
	static pthread_barrier_t gate, own_gate;
	pthread_t thread;
	pthread_barrier_init(&gate, NULL, MANY + 2);
	pthread_barrier_init(&own_gate, NULL, 2);
	for (int i = 0; i < MANY; i++)
		REQUIRE(pthread_create(&thread, NULL, idle_thread, &gate) == 0);
	REQUIRE(pthread_create(&thread, NULL, waking_thread, &own_gate) == 0);
	pthread_barrier_wait(&own_gate);
	meet();
	usleep(1000000);
	pthread_barrier_wait(&own_gate);
	pthread_join(thread, NULL);
}

static void *busy_thread(void *unused)
{
	for (;;)
		brief_thread(unused);
	return unused;
}

static void *exec_thread(void *count)
{
	char fewer[16];
	brief_thread(NULL);
	snprintf(fewer, sizeof fewer, "%d", atoi(count) - 1);
	if (atoi(count) > 0)
		REQUIRE(execl("./target", "./target", "relay", fewer, NULL) == 0);
	exit(0);
}

/* One of four running threads calls exec, so many times over. */
static void relay(char *count)
{
	pthread_t thread;
	for (int i = 0; i < 3; i++)
		REQUIRE(pthread_create(&thread, NULL, i < 2 ? busy_thread : exec_thread, count) ==
			0);
	busy_thread(NULL);
}

static void (*load(const char *path))(void)
{
#ifdef STATIC
	REQUIRE(!path);
	return NULL;
#else
	void *library = dlopen(path, RTLD_NOW);
	REQUIRE(library);
	return dlsym(library, "plugin_work");
#endif
}

static void spawn(char **command)
{
	if (fork() == 0)
		REQUIRE(execv(*command, command) == 0);
	REQUIRE(wait(NULL) > 0);
}

static void *take_steps(void *unused)
{
	static void (*plugin_work)(void) = abort;
	pthread_t thread;
#define STEP(name) else if (strcmp(step, name) == 0)
	for (const char *step; (step = *rest++);) {
		if (strcmp(step, "meet") == 0)
			meet();
		STEP("work") work();
		STEP("nap") nap();
		STEP("alternate") alternate();
		STEP("descend") descend(atoi(*rest++));
		STEP("late") run_threads(1, late_thread);
		STEP("crowd") run_threads(48, crowd_thread);
		STEP("brief") for (int i = 0; i < 800; i++) run_threads(1, brief_thread);
		STEP("many") wake_one_of_many();
		STEP("load") plugin_work = load(*rest++);
		STEP("plugin") plugin_work();
		STEP("relay") relay(*rest);
		STEP("exec") execv(*rest, rest);
		STEP("spawn") return spawn(rest), unused;
		STEP("hide") prctl(PR_SET_DUMPABLE, 0);
		STEP("traced") ptrace(PTRACE_TRACEME, 0, 0, 0);
		STEP("exit") exit(atoi(*rest));
		STEP("clock")
		fprintf(stderr, "clock %s %f\n", *rest++, clock_seconds(CLOCK_PROCESS_CPUTIME_ID));
		STEP("leave") pthread_create(&thread, NULL, take_steps, NULL), pthread_exit(NULL);
		else abort();
	}
	return unused;
}

int main(int argc, char **argv)
{
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); /* The tests pass under Yama too. */
	rest = argv + (argc > 0);
	take_steps(NULL);
	return 0;
}
