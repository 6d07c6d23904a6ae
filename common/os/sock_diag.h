/* common/os/sock_diag.h: what the kernel tells anybody about the sockets of our network namespace.
 */
#pragma once
#include "common/memory.h"

#include <netinet/in.h>

struct unix_socket {
	uint64_t peer; /* Its inode; 0 while it has not been accepted. */
	bool is_listening;
	char name[128]; /* An accepted one has its listener's. An abstract one starts with @. */
};

bool sock_diag_unix(uint64_t inode, struct unix_socket *out);

struct endpoint {
	struct in6_addr address; /* IPv4 is mapped into this. */
	uint32_t port;
};

struct inet_socket {
	uint64_t inode;
	struct endpoint own, peer; /* The second's port is 0 unless it is connected. */
};

typedef ARRAY(struct inet_socket) inet_socket_list;

/* Adds all of IPPROTO_TCP or IPPROTO_UDP that a process has open. The kernel goes through a large
 * table for this. */
void sock_diag_inet(int protocol, inet_socket_list *out);
