#include "common/protocol/sockets.h"

#include "common/memory.h"
#include "common/protocol/paths.h"

#include <stdlib.h>

const char *absolute_variable(const char *name)
{
	const char *value = getenv(name);
	return value && value[0] == '/' ? value : NULL;
}

char *user_socket_path(void)
{
	const char *folder = absolute_variable("XDG_RUNTIME_DIR");
	return folder ? xasprintf("%s/" USER_SOCKET_NAME, folder) : NULL;
}

struct collector_sockets collector_sockets_list(const char *named)
{
	const char *variable = getenv("SLEEPY_SOCKET");
	if (named || (variable && *variable))
		return (struct collector_sockets){ { xstrdup(named ?: variable) }, 1, true };
	char *own = user_socket_path(), *systems = xstrdup(SYSTEM_SOCKET);
	return own ? (struct collector_sockets){ { own, systems }, 2, false }
		   : (struct collector_sockets){ { systems }, 1, false };
}

void collector_sockets_free(struct collector_sockets *sockets)
{
	for (size_t i = 0; i < sockets->count; i++)
		free(sockets->paths[i]);
}
