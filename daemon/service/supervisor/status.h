/* daemon/service/supervisor/status.h: answers `sleepy status` (common/protocol/status.h). */
#pragma once
#include "daemon/service/config/config.h"

/* `config` must last until the next call. */
void status_configure(const struct config *config);
/* `connection` stays the caller's. Users other than the collector's own see only their services. */
void status_answer(int connection);
