/* sampler/destination.h: which collector this process reports to, and taking leave of it. */
#pragma once
#include "common/error.h"

/* Chooses the collector, starting a private one if need be, and connects. A collector that is
 * expected but not listening yet is no failure. */
MUST_CHECK bool destination_open(struct error *err);

/* Reports the exit. The first process of a tree waits for the file, for a bounded time. */
void destination_close(void);
