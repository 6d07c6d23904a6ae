/* What the test programs share. They work by the CPU clock, so a slow machine changes no share. */
#pragma once
#include "examples/truth.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Built with -fno-optimize-sibling-calls, such a function always has a frame of its own name. */
#ifdef __clang__
#define KEEP __attribute__((noinline))
#else
#define KEEP __attribute__((noipa))
#endif
#define REQUIRE(condition) ((condition) ? (void)0 : (perror(#condition), _exit(99)))

KEEP __attribute__((unused)) static void burn(double seconds)
{
	for (double end = cpu_seconds() + seconds; cpu_seconds() < end;)
		for (volatile int i = 0; i < 20000; i++)
			continue;
}

/* Tells the test that this point has been reached, and waits for a line or the end of input. */
__attribute__((unused)) static void meet(void)
{
	char byte;
	REQUIRE(write(STDOUT_FILENO, "\n", 1) == 1 && read(STDIN_FILENO, &byte, 1) >= 0);
}
