/* analysis/waits/sum.h: a window as it goes into a store's sums.
 *
 * A sum has no timeline and no ids of threads or processes, so what rests on those is worked out
 * first: the derived profiles become further values of each sample, and idle threads get a label.
 * Sums merge as other profiles do. */
#pragma once
#include "analysis/waits/derive.h"

/* Of the part that lies in `stretch`, if it has a timeline. */
NEVER_NULL struct profile *sum_of_window(const struct profile *window, struct interval stretch);

/* Replaces *sum by the recorded profile that it holds. Fills in the derived ones as
 * derive_profiles() does. */
void sum_unpack(struct profile **sum, unsigned wanted, struct profile **derived);
