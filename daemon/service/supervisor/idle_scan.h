/* daemon/service/supervisor/idle_scan.h: the supervisor's search for programs that want this socket
 * and have no collector, but sleep (common/protocol/rendezvous.h). */
#pragma once

/* Soon hands each to its user's worker. `socket` is copied. */
void idle_scan_search(const char *socket);
void idle_scan_stop(void);
