#include "daemon/collector/waits/descriptor_sets.h"

#include "common/cleanup.h"
#include "daemon/collector/waits/holders.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

static void add_member(struct descriptor_set *set, int fd, bool is_for_writing)
{
	if (set->count < MOST_IN_SET)
		set->members[set->count] = (struct set_member){ fd, is_for_writing };
	set->count++;
}

bool set_read_poll(const struct process *process, const struct waiting_call *call,
		   struct descriptor_set *out)
{
	struct pollfd list[MOST_IN_SET];
	uint32_t count = call->arguments[1];
	*out = (struct descriptor_set){ .count = count > MOST_IN_SET ? count : 0 };
	if (!count || out->count)
		return true;
	if (!process_read(process, call->arguments[0], list, count * sizeof *list))
		return false;
	for (uint32_t i = 0; i < count; i++)
		if (list[i].fd >= 0)
			add_member(out, list[i].fd, list[i].events & POLLOUT);
	return true;
}

bool set_read_select(const struct process *process, const struct waiting_call *call,
		     struct descriptor_set *out)
{
	enum { READING = 1, WRITING = 2 };
	uint32_t limit = MIN((uint32_t)call->arguments[0], FD_SETSIZE);
	*out = (struct descriptor_set){ 0 };
	for (int list = READING; limit && list <= WRITING; list++) {
		fd_set bits;
		FD_ZERO(&bits);
		if (call->arguments[list] && !process_read(process, call->arguments[list], &bits,
							   align_up(limit, NFDBITS) / CHAR_BIT))
			return false;
		for (uint32_t fd = 0; fd < limit; fd++)
			if (FD_ISSET(fd, &bits))
				add_member(out, (int)fd, list == WRITING);
	}
	return true;
}

bool set_read_epoll(const struct process *process, int epoll, struct descriptor_set *out)
{
	char path[DESCRIPTOR_PATH_SIZE], text[4096];
	descriptor_path(path, process, "fdinfo", epoll);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = read(fd, text, sizeof text - 1);
	text[MAX(length, 0)] = '\0';
	*out = (struct descriptor_set){ 0 };
	for (const char *at = text; *(at = procfs_field(at, "\ntfd:"));)
		add_member(out, atoi(at),
			   strtoul(procfs_field(at, "events:"), NULL, 16) & EPOLLOUT);
	return length > 0;
}
