#include "daemon/collector/target/access.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/os/broker.h"
#include "common/os/proc_status.h"
#include "daemon/collector/client.h"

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
static bool open_memory(struct client *client)
{
	if (client->memory_fd < 0)
		client->memory_fd = procfs_open_memory(client->procfs_pid);
	return client->memory_fd >= 0;
}

static bool try_broker(struct client *client)
{
	struct access *access = &client->access;
	if (access->has_tried_broker)
		return false;
	access->has_tried_broker = true;
	if (!broker_take(client->procfs_pid))
		return false;
	access->way = ACCESS_BROKERED;
	access->brokered_pid = client->procfs_pid;
	open_memory(client);
	return true;
}

/* Our id means nothing in another PID namespace. */
static bool ask_to_be_named(struct client *client)
{
	struct ring_control *control = client->channel.ring.control;
	if (client->access.asked_ns || !client->has_wall || !control ||
	    (uint32_t)client->pid != client->own_pid || client->access.way == ACCESS_BROKERED)
		return false;
	client->access.way = ACCESS_AWAITED;
	client->access.asked_ns = clock_ns(CLOCK_MONOTONIC);
	control->tracer_wanted = getpid();
	return true;
}

bool access_find_other_way(struct client *client)
{
	if (try_broker(client))
		return true;
	/* Other refusals may pass, as when it is dumpable again, and are not logged. */
	if (client->access.way != ACCESS_DIRECT || !access_is_bound_by_yama() ||
	    !procfs_shows_program(client->procfs_pid))
		return false;
	client->access.way = ACCESS_FORBIDDEN;
	client->access.was_refused = true;
	return ask_to_be_named(client);
}

static void try_directly(struct client *client)
{
	client->access.way = ACCESS_DIRECT;
	if (!open_memory(client))
		access_find_other_way(client);
}

void access_open(struct client *client, bool has_named_tracer)
{
	client->memory_fd = -1;
	if (!client->procfs_pid || (broker_serves(client->procfs_pid) && try_broker(client)))
		return;
	if (has_named_tracer || !access_is_bound_by_yama() ||
	    !(try_broker(client) || !client->has_wall || ask_to_be_named(client)))
		try_directly(client);
}

void access_close(struct client *client)
{
	close_fd(&client->memory_fd);
	if (client->access.way == ACCESS_BROKERED)
		broker_release(client->access.brokered_pid);
}

bool access_is_decided(struct client *client, int64_t now_ns)
{
	struct access *access = &client->access;
	if (!access->asked_ns || access->has_had_answer)
		return true;
	const struct ring_control *control = client->channel.ring.control;
	access->has_had_answer = control->tracer_answered == control->tracer_wanted;
	bool is_over = access->has_had_answer || now_ns - access->asked_ns > ANSWER_TIMEOUT_NS;
	if (access->has_had_answer && control->tracer_named == control->tracer_wanted)
		try_directly(client);
	else if (is_over && access->way == ACCESS_AWAITED && access->was_refused)
		access->way = ACCESS_FORBIDDEN;
	else if (is_over && access->way == ACCESS_AWAITED)
		try_directly(client); /* We may be its ancestor, or own its user namespace. */
	return access->way != ACCESS_AWAITED;
}

bool access_may_read(const struct client *client)
{
	return client->access.way == ACCESS_DIRECT || client->access.way == ACCESS_BROKERED;
}
