/* cli/doctor/checks.h: trials of what the sampler and the collector ask of the kernel. */
#pragma once
#include <stdbool.h>

enum probe {
	PROBE_TIMER,
	PROBE_PERF,
	PROBE_ITIMER,
	PROBE_MEMFD,
	PROBE_READ_MEMORY,
	PROBE_PROC_SYSCALL,
	PROBE_PROC_SCHEDSTAT,
};

/* NULL if it works, or else why not. A seccomp filter that kills ends only the trial. */
const char *probe_refusal(enum probe probe);

/* Whether something listens on the unix socket at `path`. It is not connected to. */
bool socket_has_listener(const char *path);
