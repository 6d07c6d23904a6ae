/* daemon/collector/waits/sockets.h: what is at the other end of a socket. */
#pragma once
#include "common/os/sock_diag.h"

/* All zeros if nothing is known. */
struct socket_facts {
	uint64_t peer; /* Its inode, if it is on this machine. */
	bool is_listening;
	bool serves; /* It listens, was accepted, or takes datagrams from anybody. */
	char text[sizeof((struct unix_socket *)0)->name];
};

/* `path` is that of a descriptor for it, in /proc. */
struct socket_facts sockets_find(const char *path, uint64_t inode, int64_t now_ns);
