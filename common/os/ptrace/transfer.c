#include "common/os/ptrace/transfer.h"

#include "common/cleanup.h"
#include "common/os/procfs.h"
#include "common/text.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/major.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

enum { LONGEST_TRANSFER = 0x7ffff000, PATH_SIZE = 64 }; /* No call moves more. */

enum shape {
	BUFFER,	 /* The argument before the count is its address. */
	VECTOR,	 /* An array of struct iovec, and its length. */
	MESSAGE, /* A struct msghdr. */
	COUNT,	 /* The kernel itself keeps track of the position. */
};

/* When a call that is left alone moves all that it was asked to. */
enum condition { ALWAYS, IF_SINK_BLOCKS, IF_SOURCE_IS_ENDLESS, IF_WAITING_FOR_ALL, IF_NO_PIPE };

static const struct kind {
	long number, piece_number;
	enum shape shape;
	enum condition condition;
	int count_at, flags_at; /* Indexes of arguments. The second is 0 without MSG_ flags. */
} kinds[] = {
	{ SYS_write, SYS_write, BUFFER, IF_SINK_BLOCKS, 2, 0 },
	{ SYS_writev, SYS_write, VECTOR, IF_SINK_BLOCKS, 2, 0 },
	{ SYS_sendto, SYS_sendto, BUFFER, IF_SINK_BLOCKS, 2, 3 },
	{ SYS_sendmsg, SYS_sendto, MESSAGE, IF_SINK_BLOCKS, 2, 2 },
	{ SYS_read, SYS_read, BUFFER, IF_SOURCE_IS_ENDLESS, 2, 0 },
	{ SYS_pread64, SYS_pread64, BUFFER, IF_SOURCE_IS_ENDLESS, 2, 0 },
	{ SYS_readv, SYS_read, VECTOR, IF_SOURCE_IS_ENDLESS, 2, 0 },
	{ SYS_recvfrom, SYS_recvfrom, BUFFER, IF_WAITING_FOR_ALL, 2, 3 },
	{ SYS_recvmsg, SYS_recvfrom, MESSAGE, IF_WAITING_FOR_ALL, 2, 2 },
	{ SYS_getrandom, SYS_getrandom, BUFFER, ALWAYS, 1, 0 },
	{ SYS_sendfile, SYS_sendfile, COUNT, IF_NO_PIPE, 3, 0 },
	{ SYS_copy_file_range, SYS_copy_file_range, COUNT, ALWAYS, 4, 0 },
};

static bool blocks(int tid, int fd)
{
	char name[PATH_SIZE], text[128] = "";
	snprintf(name, sizeof name, "fdinfo/%d", fd);
	AUTO_CLOSE int info = procfs_open(tid, name);
	return read(info, text, sizeof text - 1) > 0 &&
	       !(strtol(procfs_field(text, "\nflags:"), NULL, 8) & O_NONBLOCK);
}

static bool is_stream_socket(const char *path)
{
	char protocol[32] = "";
	return getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1) > 0 &&
	       (strstr(protocol, "TCP") || strcmp(protocol, "UNIX-STREAM") == 0);
}

static bool would_have_gone_on(int tid, enum condition condition, int fd, uint64_t flags)
{
	char path[PATH_SIZE];
	struct stat file;
	snprintf(path, sizeof path, "/proc/%d/fd/%d", tid, fd);
	if (condition == ALWAYS)
		return true;
	if (flags & (MSG_DONTWAIT | MSG_PEEK | MSG_OOB | MSG_FASTOPEN | MSG_ZEROCOPY) ||
	    stat(path, &file) != 0)
		return false;
	switch (condition) {
	case IF_SOURCE_IS_ENDLESS: /* /dev/zero and /dev/urandom. */
		return S_ISCHR(file.st_mode) && major(file.st_rdev) == MEM_MAJOR &&
		       strchr("\5\7\10\11", (int)minor(file.st_rdev));
	case IF_WAITING_FOR_ALL:
		return flags & MSG_WAITALL && is_stream_socket(path) && blocks(tid, fd);
	case IF_NO_PIPE:
		return !S_ISFIFO(file.st_mode) && blocks(tid, fd);
	default:
		return (S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode) ||
			S_ISCHR(file.st_mode)) &&
		       blocks(tid, fd);
	}
}

/* Finds what is left of the first buffer that `done` bytes have not used up. */
static bool find_piece(int tid, const struct kind *kind, const struct system_call *call,
		       struct iovec *piece)
{
	static struct iovec buffers[IOV_MAX];
	AUTO_CLOSE int memory = procfs_open(tid, "mem");
	struct msghdr message = { .msg_iov = (void *)call->arguments[1],
				  .msg_iovlen = call->arguments[2] };
	if (kind->shape == MESSAGE &&
	    pread(memory, &message, sizeof message, (off_t)call->arguments[1]) != sizeof message)
		return false;
	/* What came with a message would end it, and further pieces would lose theirs. */
	if (kind->number == SYS_recvmsg && message.msg_control)
		return false;
	ssize_t size = (ssize_t)(MIN(message.msg_iovlen, IOV_MAX) * sizeof *buffers);
	if (pread(memory, buffers, size, (off_t)message.msg_iov) != size)
		return false;
	size_t done = call->result;
	for (size_t i = 0; i < size / sizeof *buffers; done -= buffers[i++].iov_len) {
		if (done < buffers[i].iov_len) {
			*piece = (struct iovec){ (char *)buffers[i].iov_base + done,
						 buffers[i].iov_len - done };
			return true;
		}
	}
	return false;
}

static bool plan_rest(int tid, const struct kind *kind, const struct system_call *call,
		      struct system_call *rest)
{
	uint64_t done = call->result, flags = kind->flags_at ? call->arguments[kind->flags_at] : 0;
	struct iovec piece;
	if (kind->shape == BUFFER || kind->shape == COUNT) {
		if (done >= call->arguments[kind->count_at])
			return false;
		*rest = *call;
		rest->arguments[kind->count_at] -= done;
		rest->arguments[kind->count_at - 1] += kind->shape == BUFFER ? done : 0;
	} else if (find_piece(tid, kind, call, &piece)) {
		*rest = (struct system_call){ .number = kind->piece_number,
					      .arguments = { call->arguments[0],
							     (uint64_t)piece.iov_base,
							     piece.iov_len, flags } };
	} else {
		return false;
	}
	uint64_t *count = &rest->arguments[kind->count_at];
	*count = MIN(*count, LONGEST_TRANSFER - done);
	return would_have_gone_on(tid, kind->condition, (int)call->arguments[0], flags);
}

bool transfer_find_rest(int tid, const struct system_call *call, struct system_call *rest)
{
	if (call->result <= 0 || call->result >= LONGEST_TRANSFER)
		return false;
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (kinds[i].number == call->number)
			return plan_rest(tid, &kinds[i], call, rest);
	return false;
}
