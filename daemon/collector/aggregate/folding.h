/* daemon/collector/aggregate/folding.h: bounds a recording that never restarts. Labels, threads and
 * processes that never repeat go into a remainder, "[other]". Stacks and totals stay as they are,
 * and a warning tells. */
#pragma once
#include "daemon/collector/aggregate/recording.h"

void folding_limit_labels(void); /* For the rest of this process's life. */

/* As label_set_of(), for `text` of at most WIRE_LABEL_BYTES. */
struct label_set *folding_label_set(const char *text, struct recording *recording);

/* Call it now and then. True if it has changed the rows. */
bool folding_bound_rows(struct recording *recording);
