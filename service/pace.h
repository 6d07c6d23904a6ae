/* service/pace.h: a worker's copy of the rules that say how each service is sampled. */
#pragma once
#include <stdint.h>

/* Either of `hz` and `enabled` may be RULE_IS_SILENT. */
void pace_add_rule(const char *pattern, int hz, int enabled);
void pace_use_new_rules(void); /* Those added since the last call replace the ones in use. */

uint32_t pace_of(const char *service); /* As in common/pace.h. */
