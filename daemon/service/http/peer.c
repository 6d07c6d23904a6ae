#include "daemon/service/http/peer.h"

#include "common/cleanup.h"
#include "common/memory.h"
#include "daemon/service/config/listen_address.h"

#include <stdio.h>
#include <string.h>

/* As /proc/net has it. An IPv6 socket may hold an IPv4 address. */
static char *spell(const union web_address *address, bool for_v6)
{
	uint32_t words[4] = { 0, 0, htonl(0xffff), address->v4.sin_addr.s_addr };
	if (address->any.sa_family == AF_INET6)
		memcpy(words, &address->v6.sin6_addr, sizeof words);
	unsigned port = ntohs(address->v4.sin_port);
	return for_v6 ? xasprintf("%08X%08X%08X%08X:%04X", words[0], words[1], words[2], words[3],
				  port)
		      : xasprintf("%08X:%04X", words[3], port);
}

static uid_t search(bool in_v6, const union web_address *peer, const union web_address *own)
{
	AUTO_FREE char *from = spell(peer, in_v6), *to = spell(own, in_v6),
		       *ends = xasprintf(": %s %s ", from, to), *line = NULL;
	FILE *table = fopen(in_v6 ? "/proc/self/net/tcp6" : "/proc/self/net/tcp", "re");
	uid_t found = (uid_t)-1;
	for (size_t room = 0; table && found == (uid_t)-1 && getline(&line, &room, table) > 0;) {
		const char *rest = strstr(line, ends);
		unsigned uid;
		unsigned long inode;
		/* A socket that has been closed has no inode, and is shown as root's. */
		if (rest &&
		    sscanf(rest + strlen(ends), "%*s %*s %*s %*s %u %*s %lu", &uid, &inode) == 2 &&
		    inode)
			found = uid;
	}
	if (table)
		fclose(table);
	return found;
}

uid_t web_peer_user(int socket)
{
	union web_address own = web_address_of(socket), peer = { 0 };
	socklen_t size = sizeof peer;
	if (getpeername(socket, &peer.any, &size) != 0)
		return (uid_t)-1;
	bool is_v4 = peer.any.sa_family == AF_INET || IN6_IS_ADDR_V4MAPPED(&peer.v6.sin6_addr);
	uid_t user = is_v4 ? search(false, &peer, &own) : (uid_t)-1;
	return user == (uid_t)-1 ? search(true, &peer, &own) : user;
}
