/* common/os/proc_status.h: what a thread's `status` file in /proc tells. Not for the sampler. */
#pragma once
#include "common/memory.h"

#include <stdint.h>
#include <sys/types.h>

struct proc_ids {
	uint32_t real, effective, saved;
};

struct proc_status {
	char name[64]; /* With line breaks and backslashes escaped. */
	char state;    /* As in ps. */
	pid_t process, parent, tracer;
	uint32_t own_tid; /* As the thread knows itself, in the innermost PID namespace. */
	struct proc_ids user, group;
	uint64_t ignored, caught; /* See common/os/signal_set.h. */
	uint64_t capabilities;	  /* The permitted ones. */
	int64_t sleeps, preemptions;
	int64_t resident, peak_resident; /* Bytes. 0 once the first thread has ended. */
};

/* `pid` may be the id of any thread of the process. On failure errno is set, and *out is zeros. */
bool proc_status_read(pid_t pid, pid_t tid, struct proc_status *out);

typedef ARRAY(gid_t) group_list;

/* Also appends the thread's further groups, as they were at the same moment. */
bool proc_status_read_with_groups(pid_t pid, pid_t tid, struct proc_status *out,
				  group_list *groups);
/* The same for a file that is open, or -1. `groups` may be NULL. */
bool proc_status_read_file(int fd, struct proc_status *out, group_list *groups);
