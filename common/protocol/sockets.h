/* common/protocol/sockets.h: the folders and sockets that the environment names. Not for the
 * sampler. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

/* NULL unless the variable holds an absolute path: the XDG specification ignores any other. */
const char *absolute_variable(const char *name);

char *user_socket_path(void); /* The caller frees it. NULL without XDG_RUNTIME_DIR. */

/* Where a program seeks a running collector, in that order. */
struct collector_sockets {
	char *paths[2];
	size_t count;
	bool is_named; /* Then there is just the one. */
};

/* `named`, unless it is NULL, wins over SLEEPY_SOCKET. */
struct collector_sockets collector_sockets_list(const char *named);
void collector_sockets_free(struct collector_sockets *sockets);
