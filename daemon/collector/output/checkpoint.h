/* daemon/collector/output/checkpoint.h: keeps a private collector's file close behind its
 * recording, in case the collector is killed. A file that is cheap to write is written anew. A
 * large one gets a further part with what has been added since, so the cost follows the rate of
 * samples and not their sum.
 */
#pragma once
#include "daemon/collector/aggregate/recording.h"

/* The writer must be idle. `warning`, which may be NULL, stands in this file alone. */
void checkpoint_write(struct recording *recording, const char *path, const char *warning);
void checkpoint_forget(void); /* The file has been written in another way. */
