// Shared by every program here; include it first.
// A healthy run prints exactly "ok" on stdout and nothing on stderr.
#ifndef BUSY_H
#define BUSY_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef __clang__
#define NOINLINE __attribute__((noinline))
#else
#define NOINLINE __attribute__((noipa))
#endif

#define MS 1000 // busy_work() and now_us() count in microseconds

#define CHECK(condition)                                                                     \
	do {                                                                                 \
		if (!(condition)) {                                                          \
			dprintf(2, "line %d: failed: %s (errno %d)\n", __LINE__, #condition, \
				errno);                                                      \
			_exit(1);                                                            \
		}                                                                            \
	} while (0)

// Burns roughly `us` microseconds of CPU. The amount of work is fixed and there
// are no calls, so it is safe in a signal handler and needs next to no stack.
#ifdef __cplusplus
extern "C"
#endif
	NOINLINE __attribute__((visibility("hidden"))) void
	busy_work(long us)
{
	uint64_t x = 1;
	for (long i = us * 500; i > 0; i--) {
		x = x * 0x9e3779b97f4a7c15u + 1;
		__asm__ volatile("" : "+r"(x));
	}
}

static inline int64_t now_us(void)
{
	struct timespec t;
	CHECK(clock_gettime(CLOCK_MONOTONIC, &t) == 0);
	return t.tv_sec * INT64_C(1000000) + t.tv_nsec / 1000;
}

// Checks `condition`, and that evaluating it took at least `us` microseconds.
#define CHECK_LASTS(us, condition)                 \
	do {                                       \
		int64_t started = now_us();        \
		CHECK(condition);                  \
		CHECK(now_us() - started >= (us)); \
	} while (0)

static inline pthread_t start_thread(void *(*run)(void *))
{
	pthread_t thread;
	CHECK(pthread_create(&thread, NULL, run, NULL) == 0);
	return thread;
}

static inline void join_thread(pthread_t thread)
{
	CHECK(pthread_join(thread, NULL) == 0);
}

// Runs `run` in `count` threads at once (64 at most) and waits for them all.
static inline void run_threads(int count, void *(*run)(void *))
{
	pthread_t threads[64];
	for (int i = 0; i < count; i++)
		threads[i] = start_thread(run);
	for (int i = 0; i < count; i++)
		join_thread(threads[i]);
}

// Runs `waits` in a second thread while the caller works, then in the caller.
static inline void work_and_wait(void *(*waits)(void *))
{
	pthread_t thread = start_thread(waits);
	busy_work(300 * MS);
	waits(NULL);
	join_thread(thread);
}

// Waits for a child; returns its status as a shell would report it.
static inline int wait_status(pid_t child)
{
	int status;
	CHECK(child > 0 && waitpid(child, &status, 0) == child);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static inline const char *plugin_path(const char *argv0)
{
	static char path[4096];
	snprintf(path, sizeof path, "%s.so", argv0);
	return path;
}

static inline int ok(void)
{
	CHECK(write(1, "ok\n", 3) == 3);
	return 0;
}

#endif
