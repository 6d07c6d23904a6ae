/* daemon/collector/output/awaited.h: the threads that others spent a good part of a recording
 * waiting for. The sums tell that too, so that a view without the timeline hides none as idle. */
#pragma once
#include "common/key_set.h"
#include "daemon/collector/aggregate/recording.h"

/* Their ids, each a uint32_t. The caller frees the set. */
struct key_set awaited_threads(const struct recording *recording);
