/* daemon/service/http/peer.h: the user at the other end of a TCP connection within this machine. */
#pragma once
#include <sys/types.h>

uid_t web_peer_user(int socket); /* -1 if the kernel does not show it. */
