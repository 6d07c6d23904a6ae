#include "sampler/instrument/calls.h"

#include "sampler/instrument/call_overhead.h"
#include "sampler/instrument/call_stack.h"
#include "sampler/instrument/call_track.h"
#include "sampler/instrument/imports.h"
#include "sampler/sys/environment.h"
#include "sampler/sys/own_memory.h"
#include "sampler/sys/process_state.h"
#include "sampler/sys/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>

static bool has_begun;

/* The kernel lists it only while it runs evenly, and alike on all CPUs. */
static bool cpu_counter_is_reliable(void)
{
	char sources[256] = " ";
	long file =
		kernel_call(openat, AT_FDCWD,
			    "/sys/devices/system/clocksource/clocksource0/available_clocksource",
			    O_RDONLY | O_CLOEXEC);
	if (file >= 0) {
		kernel_call(read, file, sources + 1, sizeof sources - 2);
		kernel_call(close, file);
	}
	int permission = PR_TSC_ENABLE;
	kernel_call(prctl, PR_GET_TSC, &permission);
	return permission == PR_TSC_ENABLE && strstr(sources, " " CPU_COUNTER_NAME " ");
}

bool calls_start(struct error *err)
{
	if (!settings.exact_modes)
		return true;
	enum { SHARE_OF_LIMIT = 8 };
	size_t size = sizeof *counting.own + sizeof *counting.table;
	if (size > own_address_limit() / SHARE_OF_LIMIT)
		return error_set(
			err,
			"counting calls takes %zu MB of address space, which the program may "
			"need; raise its limit (ulimit -v, -d) to %zu MB",
			size >> 20, (SHARE_OF_LIMIT * size >> 20) + 1);
	if (!call_table_create())
		return error_set(err, "there is no memory for counting calls");
	struct call_filter *filter = &counting.own->filter;
	if (!environment_copy("SLEEPY_ONLY", filter->only, sizeof filter->only, err) ||
	    !environment_copy("SLEEPY_EXCEPT", filter->except, sizeof filter->except, err) ||
	    !imports_set_up(err))
		return false;
	counting.header.modes = settings.exact_modes;
	counting.header.clock =
		cpu_counter_is_reliable() ? CALL_CLOCK_CPU_COUNTER : CALL_CLOCK_MONOTONIC;
	counting.own->is_counting = true;
	overhead_measure();
	return true;
}

void calls_begin(void)
{
	if (!counting.own)
		return;
	has_begun = true;
	hooks_are_on = counting.header.modes & CALL_MODE_HOOKS;
	calls_notice_libraries();
}

void calls_after_fork(void)
{
	if (!counting.own)
		return;
	counting.own->is_counting = call_table_withdraw();
	track_after_fork();
}

void calls_notice_libraries(void)
{
	if (!has_begun || !in_own_process())
		return;
	int saved_errno = errno;
	/* What the scan itself calls is not the program's doing. */
	struct track *track = track_set_aside();
	imports_scan();
	current_track = track;
	errno = saved_errno;
}
