/* daemon/collector/aggregate/folding.h: bounds a recording that never restarts. Labels, threads and
 * processes that never repeat go into a remainder, "[other]". Stacks and totals stay as they are,
 * and a warning tells. */
#pragma once
#include "daemon/collector/aggregate/recording.h"

void folding_limit_labels(void); /* For the rest of this process's life. */

/* Makes the frame that stands for a thread's labels; see stack_labels(). `text` is keys and values
 * by turns, as in a wire_label_store. The frame lasts as long as some stack holds it. */
struct frame *folding_frame_for_labels(const char *text, struct recording *recording);

/* Call it now and then. True if it has changed the rows. */
bool folding_bound_rows(struct recording *recording);
