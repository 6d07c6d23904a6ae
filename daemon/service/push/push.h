/* daemon/service/push/push.h: sends each window to Pyroscope, by way of the disk; see
 * docs/service/fleets.md. */
#pragma once
#include "daemon/service/config/config.h"
#include "daemon/service/window.h"

/* Starts, changes or ends pushing, as `config` says, and ends any back-off. After a failure the
 * earlier settings go on. */
MUST_CHECK bool push_configure(const struct config *config, struct error *err);

void push_window(const struct window *window); /* Lent. */

/* For the shutdown, which the first call begins: turn the loop until this is false. By then the
 * windows are on disk, and a server that works has had two seconds to take them. */
bool push_is_spooling(void);
void push_close(void);
