/* daemon/acceptor.h: the process's one listening socket. It rests while descriptors have run out.
 */
#pragma once

/* Takes over `listener`; `on_connection` takes over each connection, which never blocks. */
void acceptor_open(int listener, void (*on_connection)(int fd));
/* These two accept that none is open. */
void acceptor_catch_up(void);
void acceptor_close(void);
