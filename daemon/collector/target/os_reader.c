#include "daemon/collector/target/os_reader.h"

#include "common/clock.h"
#include "common/os/event_loop.h"

#include <errno.h>
#include <unistd.h>

static int64_t now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

static int64_t own_cpu_ns(void)
{
	return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static int64_t process_cpu_ns(int pid)
{
	clockid_t clock;
	return pid && clock_getcpuclockid(pid, &clock) == 0 ? clock_ns(clock) : 0;
}

/* A kernel without the file must not make it seem that the thread has gone. */
static bool read_schedule(struct task *task, struct schedule *out)
{
	if (procfs_shows_schedules())
		return task_read_schedule(task, out);
	errno = ENOTSUP;
	return false;
}

const struct os_reader live_os = {
	.now_ns = now_ns,
	.own_cpu_ns = own_cpu_ns,
	.cost_of_sleep_ns = loop_cost_of_sleep_ns,
	.process_cpu_ns = process_cpu_ns,
	.count_threads = procfs_count_threads,
	.list_threads = procfs_list_threads,
	.read_schedule = read_schedule,
	.read_call = task_read_call,
	.read_status = task_read_status,
	.read_name = task_read_name,
	.read_memory = pread,
};
