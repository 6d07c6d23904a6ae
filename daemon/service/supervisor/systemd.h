/* daemon/service/supervisor/systemd.h: socket activation, readiness and the watchdog. Without a
 * service manager, none of it does anything. */
#pragma once
#include "common/error.h"

/* Takes the manager's variables out of the environment. `*listener` is the socket that was passed,
 * or -1. */
MUST_CHECK bool systemd_open(int *listener, struct error *err);

void systemd_say_ready(void); /* The event loop must be open. */
void systemd_say_reloading(void);
void systemd_say_stopping(void);
