/* daemon/service/http/http.h: the service's HTTP routes, which docs/service/http.md describes. */
#pragma once
#include "daemon/service/config/config.h"

/* Starts, changes or ends serving, as `config` says. After a failure the earlier settings go on. */
MUST_CHECK bool web_configure(const struct config *config, struct error *err);
void web_close(void);
/* Where it listens, with the real port, for the caller to free; NULL if nowhere. */
char *web_url(void);
