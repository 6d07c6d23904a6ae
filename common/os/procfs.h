/* common/os/procfs.h: what /proc tells of another process's threads. Reading it never wakes them.
 * Ids are those of /proc's own PID namespace. Functions that return false leave errno set.
 * What is refused of a process that the broker serves is asked of the broker. */
#pragma once
#include "common/protocol/wire.h"

#include <stdbool.h>
#include <stddef.h>

bool procfs_shows_schedules(void); /* False without /proc, or its schedstat files. */
/* The id in /proc of the process that we know as `pid`; 0 if there is no /proc, or it is not shown.
 */
int procfs_find_process(int pid, int pidfd);
/* The id in /proc of the thread that knows itself as `own_tid`; 0 if it has gone. */
int procfs_find_thread(int pid, uint32_t own_tid);
uint32_t procfs_own_tid(int pid, int tid); /* The reverse. */

size_t procfs_count_threads(int pid);
void procfs_list_threads(int pid, void (*visit)(void *context, int tid), void *context);
/* The first thread unless that has ended, in which case /proc shows the process's memory and files
 * only under another. 0 if all have ended. */
int procfs_live_thread(int pid);
int procfs_open(int pid, const char *name); /* Under that thread. */
int procfs_open_memory(int pid); /* The same for "mem", and quicker while the first lives. */
int procfs_open_task(int pid, int tid, const char *name);
int procfs_open_other_root(int pid); /* See common/os/root.h. OWN_ROOT also if it is not known. */
/* A program, library or JIT map of the process, whose root that is. */
int procfs_open_code(int pid, int root, const char *path, int flags);
/* Whether it passes the kernel's checks for a lighter look than at its memory. Yama allows that. */
bool procfs_shows_program(int pid);
/* Its arguments with spaces between them, for the caller to free; or NULL. A long line loses its
 * middle, since a compiler's file comes last. */
char *procfs_command(int pid);

/* Fields of "stat", as proc(5) numbers them. */
enum {
	STAT_PARENT = 4,
	STAT_FLAGS = 9,
	STAT_USER_TIME = 14,
	STAT_SYSTEM_TIME,
	STAT_CHILD_USER_TIME,
	STAT_CHILD_SYSTEM_TIME,
	STAT_START_TIME = 22,
	STAT_END_CODE = 27,
	STAT_START_STACK,
	STAT_CPU = 39,
	STAT_FIELDS
};
/* Of a thread, or with 0 of the whole process. */
bool procfs_read_stat(int pid, int tid, uint64_t fields[STAT_FIELDS]);
/* Whether its image began with a variable whose `NAME=value` has this start and holds `part`. */
bool procfs_has_variable(int pid, const char *start, const char *part);
/* What follows `key` in a file of `fdinfo`, or "". `key` includes the line break before it. */
const char *procfs_field(const char *text, const char *key);

/* The files of one thread that are read every round, open for as long as descriptors last. */
struct task {
	int pid, tid;
	int schedule_fd, call_fd, state_fd;
	bool mostly_sleeps; /* A hint, which its owner may set. */
};

struct task task_of(int pid, int tid);
void task_close(struct task *task);

struct schedule {
	int64_t cpu_ns;	    /* Up to a kernel tick old while the thread runs. */
	int64_t waited_ns;  /* For a CPU, in waits that have ended. */
	int64_t timeslices; /* On a CPU. */
};

struct waiting_call {
	bool running; /* Or waiting for a CPU; nothing else is known then. */
	long number;  /* -1 outside a system call. */
	uint64_t arguments[6], sp, pc;
};

struct task_status {
	char state; /* As in ps. */
	int64_t sleeps, preemptions;
};

bool task_read_schedule(struct task *task, struct schedule *out);
bool task_read_call(struct task *task, struct waiting_call *out);
bool task_read_status(const struct task *task, struct task_status *out);
int task_read_cpu(const struct task *task); /* The one that it ran on last, or -1. */
bool task_read_name(const struct task *task, char name[WIRE_NAME_SIZE]);
