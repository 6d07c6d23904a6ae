/* service/door.h: new connections, until their first message shows whether they are for a worker or
 * ask for the status. The front reads no more of a client than that. */
#pragma once

void door_open(int listener); /* Takes it over. */
void door_close(void);	      /* After passing on all that has arrived. */
