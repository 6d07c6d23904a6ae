/* cli/status_query.h: finds the running collector as a program would, and asks for its status. */
#pragma once
#include "common/error.h"

#include <jansson.h>

/* `socket` may be NULL. On success the caller owns *out. */
MUST_CHECK bool status_query(const char *socket, json_t **out, struct error *err);
