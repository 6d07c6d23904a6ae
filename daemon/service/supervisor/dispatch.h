/* daemon/service/supervisor/dispatch.h: new connections, until their first message shows whether
 * they are for a worker or ask for the status. The supervisor reads no more of a client than that.
 */
#pragma once

/* Takes over `listener`. The callback says that its queue has been full. */
void dispatch_open(int listener, void (*on_clients_missed)(void));
void dispatch_close(void); /* After passing on all that has arrived. */
