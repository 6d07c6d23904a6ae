/* daemon/collector/target/os_reader.h: all that polling asks of the system. Tests put scripted
 * threads and a clock of their own behind it. The functions are as in common/os/procfs.h. */
#pragma once
#include "common/os/procfs.h"

#include <sys/types.h>

struct os_reader {
	int64_t (*now_ns)(void);
	int64_t (*own_cpu_ns)(void);
	int64_t (*cost_of_sleep_ns)(void);  /* The CPU time that one takes on this machine. */
	int64_t (*process_cpu_ns)(int pid); /* 0 if it cannot be read. */
	size_t (*count_threads)(int pid);
	void (*list_threads)(int pid, void (*visit)(void *context, int tid), void *context);
	bool (*read_schedule)(struct task *task, struct schedule *out);
	bool (*read_call)(struct task *task, struct waiting_call *out);
	bool (*read_status)(const struct task *task, struct task_status *out);
	bool (*read_name)(const struct task *task, char name[WIRE_NAME_SIZE]);
	ssize_t (*read_memory)(int fd, void *out, size_t size, off_t address);
};

extern const struct os_reader live_os;
