#include "daemon/collector/aggregate/state.h"

#include "common/numbers.h"

#include <stdio.h>

static const char *const system_calls[] = {
#include "daemon/collector/aggregate/syscall_names.inc"
};

const char *state_name(int state)
{
	static char numbered[32];
	switch (state) {
	case STATE_RUNNABLE:
		return "runnable";
	case STATE_PAGE_FAULT:
		return "page fault";
	case STATE_STOPPED:
		return "stopped";
	case STATE_BLOCKED:
		return "blocked";
	default:
		if (state < 0)
			return "running";
		if ((size_t)state < COUNT_OF(system_calls) && system_calls[state])
			return system_calls[state];
		snprintf(numbered, sizeof numbered, "system call %d", state);
		return numbered;
	}
}

const char *state_kernel_work(int state)
{
	return state == STATE_RUNNING_SYSTEM_CALL  ? "system call"
	       : state == STATE_RUNNING_PAGE_FAULT ? "page fault"
						   : NULL;
}
