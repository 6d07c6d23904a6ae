#include "daemon/service/worker/rules.h"

#include "common/protocol/rate.h"
#include "daemon/service/config/config.h"

#include <fnmatch.h>
#include <stdlib.h>

static ARRAY(struct service_rule) in_use, added;

void rules_add(const char *pattern, int hz, int enabled)
{
	ARRAY_PUSH(added, (struct service_rule){ xstrdup(pattern), hz, enabled });
}

void rules_take_effect(void)
{
	ARRAY_FOREACH(rule, in_use)
		free(rule->pattern);
	free(in_use.items);
	in_use = added;
	added = (__typeof__(added)){ 0 };
}

uint32_t rules_rate_of(const char *service)
{
	int hz = 0, enabled = true;
	ARRAY_FOREACH(rule, in_use) {
		if (fnmatch(rule->pattern, service, 0) != 0)
			continue;
		hz = rule->hz == RULE_IS_SILENT ? hz : rule->hz;
		enabled = rule->enabled == RULE_IS_SILENT ? enabled : rule->enabled;
	}
	return !enabled ? RATE_OFF : hz ? SECOND_NS / hz : RATE_OWN;
}
