#include "daemon/service/config/listen_address.h"

#include "common/cleanup.h"
#include "common/memory.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <string.h>

static bool has_ipv6(void)
{
	AUTO_CLOSE int probe = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0);
	return probe >= 0 || errno != EAFNOSUPPORT;
}

/* No name is looked up: that could block, and could change whether a token is needed. */
static bool parse_host(const char *host, uint16_t port, union web_address *out)
{
	if (!*host)
		host = has_ipv6() ? "[::]" : "0.0.0.0";
	if (strcmp(host, "localhost") == 0)
		host = "127.0.0.1";
	memset(out, 0, sizeof *out);
	if (host[0] != '[' || host[strlen(host) - 1] != ']') {
		out->v4.sin_family = AF_INET;
		out->v4.sin_port = htons(port);
		return inet_pton(AF_INET, host, &out->v4.sin_addr) == 1;
	}
	AUTO_FREE char *inner = xstrndup(host + 1, strlen(host) - strlen("[]"));
	out->v6.sin6_family = AF_INET6;
	out->v6.sin6_port = htons(port);
	return inet_pton(AF_INET6, inner, &out->v6.sin6_addr) == 1;
}

bool web_address_parse(const char *text, union web_address *out, struct error *err)
{
	const char *colon = strrchr(text, ':');
	if (colon && isdigit((unsigned char)colon[1])) {
		AUTO_FREE char *host = xstrndup(text, colon - text);
		char *end;
		unsigned long port = strtoul(colon + 1, &end, 10);
		if (!*end && port <= UINT16_MAX && parse_host(host, port, out))
			return true;
	}
	return error_set(err,
			 "--listen takes an IP address and a port, such as 127.0.0.1:6060 or "
			 "[::1]:6060, not '%s'",
			 text);
}

bool web_address_is_loopback(const union web_address *address)
{
	if (address->any.sa_family == AF_INET6)
		return IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
	return ntohl(address->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

char *web_address_spell(const union web_address *address)
{
	char host[INET6_ADDRSTRLEN];
	if (address->any.sa_family == AF_INET6)
		return xasprintf("[%s]:%u",
				 inet_ntop(AF_INET6, &address->v6.sin6_addr, host, sizeof host),
				 ntohs(address->v6.sin6_port));
	return xasprintf("%s:%u", inet_ntop(AF_INET, &address->v4.sin_addr, host, sizeof host),
			 ntohs(address->v4.sin_port));
}

bool web_address_listen(const union web_address *address, int *out, struct error *err)
{
	AUTO_FREE char *name = web_address_spell(address);
	int family = address->any.sa_family;
	AUTO_CLOSE int fd = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) != 0 ||
	    (family == AF_INET6 &&
	     setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){ 0 }, sizeof(int)) != 0) ||
	    bind(fd, &address->any, sizeof *address) != 0 || listen(fd, SOMAXCONN) != 0)
		return error_from_errno(err, errno, "cannot serve HTTP on %s", name);
	*out = take_fd(&fd);
	return true;
}

union web_address web_address_of(int socket)
{
	union web_address address = { 0 };
	getsockname(socket, &address.any, &(socklen_t){ sizeof address });
	return address;
}
