/* daemon/collector/aggregate/state.h: what a thread was doing. Values from 0 up are the system call
 * it waited in. */
#pragma once
#include <stdbool.h>

enum {
	STATE_COMPUTING = -1,
	STATE_RUNNING_SYSTEM_CALL = -2,
	STATE_RUNNING_PAGE_FAULT = -3,
	STATE_RUNNABLE = -4,
	STATE_PAGE_FAULT = -5,
	STATE_STOPPED = -6,
	STATE_BLOCKED = -7, /* On something unknown. */
};

static inline bool state_uses_cpu(int state)
{
	return state <= STATE_COMPUTING && state >= STATE_RUNNING_PAGE_FAULT;
}

/* The `state` label. The text lasts until the next call. */
const char *state_name(int state);
/* The `kernel` label: what the kernel was doing for a running thread, or NULL. */
const char *state_kernel_work(int state);
