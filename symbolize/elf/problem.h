/* symbolize/elf/problem.h: damage that makes a module's frames poorer without failing a call. */
#pragma once
#include "common/error.h"

/* A problem is a struct error that starts zeroed. The first is kept: the rest tend to follow
 * from it. */
#define NOTE_PROBLEM(problem, ...) \
	((void)((problem)->message[0] || error_set(problem, __VA_ARGS__)))
