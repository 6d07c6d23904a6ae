/* service/listener.h: the service's socket. */
#pragma once
#include "common/error.h"

/* Listens at `path`, for this user alone. Takes over a socket that a dead collector left there, but
 * neither a live one's nor any other file. */
MUST_CHECK bool listener_open(const char *path, int *out, struct error *err);
