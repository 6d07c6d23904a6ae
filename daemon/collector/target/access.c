#include "daemon/collector/target/access.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/os/broker.h"
#include "common/os/proc_status.h"
#include "common/protocol/ring.h"
#include "daemon/collector/target/process.h"

#include <fcntl.h>
#include <linux/capability.h>

#define ANSWER_TIMEOUT_NS (250 * MILLISECOND_NS)

bool access_is_bound_by_yama(void)
{
	char scope = '0';
	AUTO_CLOSE int fd = open("/proc/sys/kernel/yama/ptrace_scope", O_RDONLY | O_CLOEXEC);
	if (fd < 0 || read(fd, &scope, 1) != 1 || scope == '0')
		return false;
	AUTO_CLOSE int file = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
	struct proc_status own;
	proc_status_read_file(file, &own, NULL);
	return scope == '3' || !(own.capabilities & CAP_TO_MASK(CAP_SYS_PTRACE));
}

/* It stays bound to this image, so a later one's memory is never taken for it. */
static bool open_memory(struct process *process)
{
	if (process->memory_fd < 0)
		process->memory_fd = procfs_open_memory(process->procfs_pid);
	return process->memory_fd >= 0;
}

static bool try_broker(struct process *process)
{
	struct access *access = &process->access;
	if (access->has_tried_broker)
		return false;
	access->has_tried_broker = true;
	if (!broker_take(process->procfs_pid))
		return false;
	access->way = ACCESS_BROKERED;
	access->brokered_pid = process->procfs_pid;
	open_memory(process);
	return true;
}

/* Our id means nothing in another PID namespace. */
static bool ask_to_be_named(struct process *process)
{
	struct ring_control *control = process->access.control;
	if (process->access.asked_ns || !process->has_wall || !control ||
	    (uint32_t)process->pid != process->own_pid || process->access.way == ACCESS_BROKERED)
		return false;
	process->access.way = ACCESS_AWAITED;
	process->access.asked_ns = clock_ns(CLOCK_MONOTONIC);
	control->tracer_wanted = getpid();
	return true;
}

bool access_find_other_way(struct process *process)
{
	if (try_broker(process))
		return true;
	/* Other refusals may pass, as when it is dumpable again, and are not logged. */
	if (process->access.way != ACCESS_DIRECT || !access_is_bound_by_yama() ||
	    !procfs_shows_program(process->procfs_pid))
		return false;
	process->access.way = ACCESS_FORBIDDEN;
	process->access.was_refused = true;
	return ask_to_be_named(process);
}

static void try_directly(struct process *process)
{
	process->access.way = ACCESS_DIRECT;
	if (!open_memory(process))
		access_find_other_way(process);
}

void access_open(struct process *process, bool has_named_tracer)
{
	process->memory_fd = -1;
	if (!process->procfs_pid || (broker_serves(process->procfs_pid) && try_broker(process)))
		return;
	if (has_named_tracer || !access_is_bound_by_yama() ||
	    !(try_broker(process) || !process->has_wall || ask_to_be_named(process)))
		try_directly(process);
}

void access_close(struct process *process)
{
	close_fd(&process->memory_fd);
	if (process->access.way == ACCESS_BROKERED)
		broker_release(process->access.brokered_pid);
}

bool access_is_decided(struct process *process, int64_t now_ns)
{
	struct access *access = &process->access;
	if (!access->asked_ns || access->has_had_answer)
		return true;
	const struct ring_control *control = process->access.control;
	access->has_had_answer = control->tracer_answered == control->tracer_wanted;
	bool is_over = access->has_had_answer || now_ns - access->asked_ns > ANSWER_TIMEOUT_NS;
	bool is_named = access->has_had_answer && control->tracer_named == control->tracer_wanted;
	bool is_unnamed = !is_named && is_over && access->way == ACCESS_AWAITED;
	if (is_unnamed && access->was_refused)
		access->way = ACCESS_FORBIDDEN;
	else if (is_named || is_unnamed)
		try_directly(
			process); /* Even unnamed, we may be its ancestor or own its namespace. */
	return access->way != ACCESS_AWAITED;
}

bool access_may_read(const struct process *process)
{
	return process->access.way == ACCESS_DIRECT || process->access.way == ACCESS_BROKERED;
}
