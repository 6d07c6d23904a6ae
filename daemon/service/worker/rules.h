/* daemon/service/worker/rules.h: a worker's copy of the rules that say how each service is sampled.
 */
#pragma once
#include <stdint.h>

/* Either of `hz` and `enabled` may be RULE_IS_SILENT. */
void rules_add(const char *pattern, int hz, int enabled);
void rules_take_effect(void); /* Those added since the last call replace the ones in use. */

uint32_t rules_rate_of(const char *service); /* As in common/protocol/rate.h. */
