/* daemon/service/supervisor/dispatch.h: new connections, until their first message shows whether
 * they are for a worker or ask for the status. The front reads no more of a client than that. */
#pragma once

/* Takes over `listener`. The callback says that its queue has been full. */
void door_open(int listener, void (*on_clients_missed)(void));
void door_close(void); /* After passing on all that has arrived. */
