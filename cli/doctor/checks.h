/* cli/doctor/checks.h: trials of what the sampler and the collector ask of the kernel. */
#pragma once
#include <stdbool.h>

enum check {
	CHECK_TIMER,
	CHECK_PERF,
	CHECK_ITIMER,
	CHECK_MEMFD,
	CHECK_READ_MEMORY,
	CHECK_PROC_SYSCALL,
	CHECK_PROC_SCHEDSTAT,
};

/* NULL if it works, or else why not. A seccomp filter that kills ends only the trial. */
const char *check_refusal(enum check check);

/* Whether something listens on the unix socket at `path`. It is not connected to. */
bool socket_has_listener(const char *path);
