/* common/proc_status.h: what a thread's `status` file in /proc tells. Not for the sampler. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum { PROC_STATUS_MAX_GROUPS = 256 };

struct proc_ids {
	uint32_t real, effective, saved;
};

struct proc_status {
	char name[64]; /* With line breaks and backslashes escaped. */
	char state;    /* As in ps. */
	pid_t process, parent, tracer;
	uint32_t own_tid; /* As the thread knows itself, in the innermost PID namespace. */
	struct proc_ids user, group;
	size_t group_count; /* Of its further groups; any beyond the limit are left out. */
	gid_t groups[PROC_STATUS_MAX_GROUPS];
	uint64_t ignored, caught; /* See common/signal_set.h. */
	uint64_t capabilities;	  /* The permitted ones. */
	int64_t sleeps, preemptions;
};

/* `pid` may be the id of any thread of the process. On failure errno is set, and *out is zeros. */
bool proc_status_read(pid_t pid, pid_t tid, struct proc_status *out);
