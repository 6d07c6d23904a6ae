#include "daemon/collector/waits/sockets.h"

#include "common/os/duty_cycle.h"
#include "common/text.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>

enum { SOCKETS_KEPT = 512, DUMP_SHARE = 200 };
#define FIRST_RETRY_NS (4 * MILLISECOND_NS)

struct inet_table {
	int protocol;
	inet_socket_list sockets; /* By inode. */
	struct duty_cycle dumps;
};

static bool find_unix(uint64_t inode, struct socket_facts *facts)
{
	struct unix_socket own, peer = { 0 };
	if (!sock_diag_unix(inode, &own))
		return false;
	if (own.peer && !*own.name)
		sock_diag_unix(own.peer, &peer);
	*facts = (struct socket_facts){ own.peer, own.is_listening, *own.name, "" };
	memcpy(facts->text, *own.name ? own.name : peer.name, sizeof facts->text);
	return own.peer || own.is_listening;
}

static int by_inode(const void *left, const void *right)
{
	const struct inet_socket *a = left, *b = right;
	return (a->inode > b->inode) - (a->inode < b->inode);
}

static const struct inet_socket *look_up(const struct inet_table *table, uint64_t inode)
{
	return table->sockets.count
		       ? bsearch(&(struct inet_socket){ .inode = inode }, table->sockets.items,
				 table->sockets.count, sizeof(struct inet_socket), by_inode)
		       : NULL;
}

static void refresh(struct inet_table *table, int64_t now_ns)
{
	if (!duty_cycle_allows(&table->dumps, now_ns, DUMP_SHARE))
		return;
	duty_cycle_begin(&table->dumps);
	table->sockets.count = 0;
	sock_diag_inet(table->protocol, &table->sockets);
	if (table->sockets.count)
		qsort(table->sockets.items, table->sockets.count, sizeof(struct inet_socket),
		      by_inode);
	duty_cycle_end(&table->dumps);
}

/* A client's own port is left out, as it never comes again. */
static void describe_inet(const struct inet_socket *socket, struct socket_facts *facts)
{
	enum { MAPPED_OFFSET = 12 };
	const struct in6_addr *address = &socket->peer.address;
	bool is_v4 = IN6_IS_ADDR_V4MAPPED(address);
	char host[INET6_ADDRSTRLEN];
	inet_ntop(is_v4 ? AF_INET : AF_INET6, address->s6_addr + (is_v4 ? MAPPED_OFFSET : 0), host,
		  sizeof host);
	if (!socket->peer.port)
		snprintf(facts->text, sizeof facts->text, "port %u", socket->own.port);
	else if (facts->serves)
		snprintf(facts->text, sizeof facts->text, "%s to port %u", host, socket->own.port);
	else
		snprintf(facts->text, sizeof facts->text, is_v4 ? "%s:%u" : "[%s]:%u", host,
			 socket->peer.port);
}

static bool are_same(const struct endpoint *a, const struct endpoint *b)
{
	return a->port == b->port && IN6_ARE_ADDR_EQUAL(&a->address, &b->address);
}

/* False if it is worth asking again: the other end may be yet to be accepted. */
static bool read_table(const struct inet_table *table, uint64_t inode, struct socket_facts *facts)
{
	const struct inet_socket *socket = look_up(table, inode);
	if (!socket)
		return false;
	*facts = (struct socket_facts){ .is_listening = !socket->peer.port &&
							table->protocol == IPPROTO_TCP };
	ARRAY_FOREACH(other, table->sockets) {
		facts->serves |= !other->peer.port && other->own.port == socket->own.port;
		if (are_same(&other->own, &socket->peer) && are_same(&other->peer, &socket->own))
			facts->peer = other->inode;
	}
	describe_inet(socket, facts);
	return facts->peer || facts->serves ||
	       !IN6_ARE_ADDR_EQUAL(&socket->own.address, &socket->peer.address);
}

static bool find_inet(struct inet_table *table, uint64_t inode, struct socket_facts *facts,
		      int64_t now_ns)
{
	if (read_table(table, inode, facts))
		return true;
	refresh(table, now_ns);
	return read_table(table, inode, facts);
}

static bool find(const char *path, uint64_t inode, struct socket_facts *facts, int64_t now_ns)
{
	static struct inet_table tcp = { .protocol = IPPROTO_TCP },
				 udp = { .protocol = IPPROTO_UDP };
	char protocol[32] = "";
	if (getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1) <= 0)
		return false;
	if (text_starts_with(protocol, "UNIX"))
		return find_unix(inode, facts);
	if (text_starts_with(protocol, "TCP") || text_starts_with(protocol, "UDP"))
		return find_inet(*protocol == 'T' ? &tcp : &udp, inode, facts, now_ns);
	return true;
}

struct socket_facts sockets_find(const char *path, uint64_t inode, int64_t now_ns)
{
	static struct known_socket {
		uint64_t inode;
		int64_t first_ns, due_ns;
		struct socket_facts facts;
	} known[SOCKETS_KEPT];
	struct known_socket *socket = &known[inode % SOCKETS_KEPT];
	if (socket->inode != inode)
		*socket = (struct known_socket){ .inode = inode, .first_ns = now_ns };
	if (now_ns >= socket->due_ns)
		socket->due_ns =
			find(path, inode, &socket->facts, now_ns)
				? INT64_MAX
				: now_ns + FIRST_RETRY_NS + (now_ns - socket->first_ns) / 2;
	return socket->facts;
}
