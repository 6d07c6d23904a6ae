/* daemon/service/config/config.h: the service's settings, from its flags and its INI file. Flags
 * win. */
#pragma once
#include "common/error.h"
#include "common/memory.h"

#include <stdint.h>

#define DAY_NS (86400 * SECOND_NS)

enum { RULE_IS_SILENT = -1 };

/* How the services whose names match a glob are sampled. */
struct service_rule {
	char *pattern;
	int hz, enabled; /* Each may be RULE_IS_SILENT. */
};

/* Text that is not set is NULL. */
struct config {
	char *socket, *folder;
	int64_t window_ns;
	int64_t keep_ns, keep_bytes; /* 0 for no limit. */
	int64_t poll_budget;	     /* Of each worker; see common/protocol/poll_budget.h. */

	char *listen, *token_file;
	char *hosts; /* Further names that a request's Host header may hold, between commas. */
	char *push_url, *push_user, *push_password, *push_password_file, *push_tenant,
		*push_ca_file;

	int64_t max_processes, max_memory; /* For each user. */
	ARRAY(struct service_rule) rules;  /* In the file's order; later ones win. */
};

struct config config_with_defaults(void);
void config_free(struct config *config);

/* `name` is a flag, or a key of the file. `base`, unless NULL, is put before a relative path. */
MUST_CHECK bool config_set(struct config *config, const char *name, const char *value,
			   const char *base, struct error *err);
