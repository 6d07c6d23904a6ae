/* daemon/service/http/host.h: which Host headers are answered. A web page can point a name of its
 * own at this machine (DNS rebinding) and then read the replies, but it cannot hide that name. */
#pragma once
#include <stdbool.h>

/* True for an IP address, for localhost, and for a name that matches one of `globs`, which stand
 * between commas. The port does not count: tunnels and proxies change it. */
bool web_host_is_known(const char *header, const char *globs);
