/* common/os/broker.h: asks the broker (daemon/service/workers/broker_process.h) for what the kernel
 * refuses a worker. Each call waits for the answer, and fails with errno set. Without a broker all
 * fail. */
#pragma once
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void broker_connect(int socket, int child); /* Takes both over. */
void broker_close(void);
bool broker_has_died(void);
int64_t broker_cpu_ns(void); /* What it had used at some time since its last answer; or 0. */

/* Whether it agrees to serve this process, until as many releases have come. */
bool broker_take(int pid);
void broker_release(int pid);
bool broker_serves(int pid);

/* /proc/PID/task/TID/NAME, or /proc/PID/NAME if `tid` is 0. "root" is opened with O_PATH. */
int broker_open_entry(int pid, int tid, const char *name);
bool broker_read_call(int pid, int tid, char *text, size_t size); /* The file "syscall". */

/* For root's worker only: a program, library or JIT map in the process's root, or with 0 in ours;
 * and what memory_file_open_handle() gives. */
int broker_open_code(int pid, const char *path);
int broker_open_handle(int handle);

/* What goes over the socket. A message ends with the NUL of its text. */

enum broker_action {
	BROKER_TAKE,
	BROKER_RELEASE, /* It has no reply. */
	BROKER_OPEN_ENTRY,
	BROKER_READ_CALL,
	BROKER_OPEN_CODE,
	BROKER_OPEN_HANDLE,
};

struct broker_request {
	enum broker_action action;
	int pid, tid;
	char text[PATH_MAX];
};

struct broker_reply {
	int error;
	char text[256];
};
