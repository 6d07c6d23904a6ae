/* daemon/service/supervisor/idle_scan.h: the front's search for programs that want this socket and
 * have no collector, but sleep (common/protocol/rendezvous.h). */
#pragma once

/* Soon hands each to its user's worker. `socket` is copied. */
void orphans_search(const char *socket);
void orphans_stop(void);
