#include "common/os/fd_passing.h"

#include "common/cleanup.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

union rights {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int))];
};

bool send_with_fd(int socket, const void *bytes, size_t size, int fd)
{
	union rights rights = { .bytes = { 0 } };
	rights.header = (struct cmsghdr){ CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS };
	memcpy(CMSG_DATA(&rights.header), &fd, sizeof fd);
	struct iovec part = { (void *)bytes, size };
	struct msghdr message = { .msg_iov = &part,
				  .msg_iovlen = 1,
				  .msg_control = &rights,
				  .msg_controllen = fd < 0 ? 0 : sizeof rights };
	return sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL) == (ssize_t)size;
}

ssize_t receive_with_fd(int socket, void *bytes, size_t size, int flags, int *fd)
{
	union rights rights;
	struct iovec part = { bytes, size };
	/* With room for just one, the kernel closes any others. */
	struct msghdr message = { .msg_iov = &part,
				  .msg_iovlen = 1,
				  .msg_control = &rights,
				  .msg_controllen = CMSG_LEN(sizeof *fd) };
	*fd = -1;
	ssize_t received = recvmsg(socket, &message, flags | MSG_CMSG_CLOEXEC);
	if (received >= 0 && message.msg_controllen >= CMSG_LEN(sizeof *fd) &&
	    rights.header.cmsg_type == SCM_RIGHTS)
		memcpy(fd, CMSG_DATA(&rights.header), sizeof *fd);
	if (received < 0 || !(message.msg_flags & MSG_TRUNC))
		return received;
	close_fd(fd);
	errno = EMSGSIZE;
	return -1;
}

struct ucred socket_peer(int socket)
{
	struct ucred peer = { 0, (uid_t)-1, (gid_t)-1 };
	socklen_t size = sizeof peer;
	getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size);
	return peer;
}
