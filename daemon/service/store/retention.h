/* daemon/service/store/retention.h: keeps the store within its age and size, and its sums and
 * gauges up to date. */
#pragma once
#include "daemon/service/config/config.h"

void retention_configure(const struct config *config); /* Lent. */
void retention_note_file(int64_t size);		       /* One has been added. */

/* Sweeps now if the store may be too large, and never again after that. */
void retention_finish(void);
bool retention_is_idle(void);
