/* daemon/collector/unprofiled.h: descendants that never report to a private collector. Each is
 * named, and its time, as far as /proc tells it, stands under a marker. */
#pragma once
#include "daemon/collector/aggregate/recording.h"

/* Call it often. It seeks the children and new images that clients have announced. */
void unprofiled_attend(struct recording *recording, int64_t now_ns);
void unprofiled_flush(struct recording *recording);
void unprofiled_forget(int pid); /* It has reported after all. */
