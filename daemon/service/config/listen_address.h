/* daemon/service/config/listen_address.h: the address that HTTP is served on. */
#pragma once
#include "common/error.h"

#include <netinet/in.h>

/* Equal addresses have equal bytes. */
union web_address {
	struct sockaddr_in6 v6;
	struct sockaddr_in v4;
	struct sockaddr any;
};

/* Takes 127.0.0.1:PORT, [::1]:PORT, localhost:PORT, or :PORT for every interface. */
MUST_CHECK bool web_address_parse(const char *text, union web_address *out, struct error *err);
bool web_address_is_loopback(const union web_address *address);

/* The socket does not block. Port 0 takes any that is free. */
MUST_CHECK bool web_address_listen(const union web_address *address, int *out, struct error *err);
union web_address web_address_of(int socket);
/* ADDRESS:PORT, for the caller to free. */
char *web_address_spell(const union web_address *address);
