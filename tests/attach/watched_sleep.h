/* A sleep that the collector is sure to see, however late it gets a CPU. It is both C and C++. */
#pragma once
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

/* Sleeps for so long, and then until watched_sleep.py has seen the collector make some rounds. In
 * a test that does not use that, it is a plain sleep. False if it was cut short. */
static inline __attribute__((always_inline)) bool watched_sleep(double seconds)
{
	char request[] = "sleepers/XXXXXX";
	int fd = mkstemp(request);
	if (fd >= 0)
		close(fd);
	bool is_whole = usleep((useconds_t)(seconds * 1e6)) == 0;
	while (fd >= 0 && access(request, F_OK) == 0)
		usleep(10000);
	return is_whole;
}
