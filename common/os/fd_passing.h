/* common/os/fd_passing.h: messages on a unix socket that may carry one descriptor. */
#pragma once
#include <stdbool.h>
#include <sys/socket.h>

/* `fd` may be -1. Never waits; false unless the whole message went. */
bool send_with_fd(int socket, const void *bytes, size_t size, int fd);

/* Returns as recv() does, and fails with EMSGSIZE if the message was larger. The caller owns *fd,
 * which is -1 if none came. */
ssize_t receive_with_fd(int socket, void *bytes, size_t size, int flags, int *fd);

/* Who connected, as the kernel knows it. The uid is -1 if it does not. */
struct ucred socket_peer(int socket);
