/* service/status.h: answers `sleepy status` (common/status.h). */
#pragma once
#include "service/config.h"

/* `config` must last until the next call. */
void status_configure(const struct config *config);
/* `connection` stays the caller's. Users other than the collector's own see only their services. */
void status_answer(int connection);
