/* sampler/instrument/call_overhead.h: measuring what counting a call costs, so that it can be taken
 * off. */
#pragma once

/* Sets the overheads in `counting`. The table must not have been shared yet. */
void overhead_measure(void);
