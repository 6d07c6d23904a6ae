#include "daemon/service/http/host.h"

#include "common/cleanup.h"
#include "common/memory.h"

#include <arpa/inet.h>
#include <fnmatch.h>
#include <string.h>

static bool is_port_or_nothing(const char *text)
{
	return !*text || (*text == ':' && !text[1 + strspn(text + 1, "0123456789")]);
}

bool web_host_is_known(const char *header, const char *globs)
{
	struct in6_addr address;
	if (header[0] == '[') {
		AUTO_FREE char *inner = xstrndup(header + 1, strcspn(header + 1, "]"));
		const char *end = header + 1 + strlen(inner);
		return *end && is_port_or_nothing(end + 1) &&
		       inet_pton(AF_INET6, inner, &address) == 1;
	}
	size_t length = strcspn(header, ":");
	if (!is_port_or_nothing(header + length))
		return false;
	AUTO_FREE char *name = xstrndup(header, length - (length && header[length - 1] == '.'));
	if (inet_pton(AF_INET, name, &address) == 1 || strcasecmp(name, "localhost") == 0)
		return true;
	AUTO_FREE char *list = xstrdup(globs);
	for (char *rest = list, *glob; (glob = strsep(&rest, ", \t"));)
		if (*glob && fnmatch(glob, name, FNM_CASEFOLD) == 0)
			return true;
	return false;
}
