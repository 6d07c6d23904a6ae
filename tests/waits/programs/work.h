/* What the programs of waits share. */
#pragma once
#include "tests/e2e/programs/common.h"

#include <pthread.h>
#include <sys/wait.h>

#define IS(text, word) (strcmp(text, word) == 0)

/* Macros, so that the time is spent in the lines that use them. */
#define NAP(seconds) usleep((useconds_t)(1e6 * (seconds)))
#define SPIN(seconds)                                                          \
	for (double end_ = wall_seconds() + (seconds); wall_seconds() < end_;) \
		for (volatile int i_ = 0; i_ < 5000;)                          \
	i_++

static inline pthread_t start(void *(*routine)(void *), void *argument)
{
	pthread_t thread;
	REQUIRE(pthread_create(&thread, NULL, routine, argument) == 0);
	return thread;
}
