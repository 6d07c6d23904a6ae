/* daemon/service/supervisor/listener.h: the service's socket. */
#pragma once
#include "common/error.h"

/* Listens at `path`, for this user alone, or as root for all. Takes over a socket that a dead
 * collector left there, but neither a live one's nor any other file. */
MUST_CHECK bool listener_open(const char *path, int *out, struct error *err);
/* Unless the file is no longer the one that was opened. */
void listener_remove(const char *path);

/* Prepares a socket that a service manager made. Returns its path, which the caller frees. */
char *listener_adopt(int fd);
