/* daemon/collector/private.h: the collector for one process tree, which writes one file and then
 * ends. It is started by the sampler or by `sleepy record`, as common/protocol/process_tree.h
 * describes. */
#pragma once
#include "common/error.h"

#include <stdint.h>

struct private_options {
	const char *output; /* Absolute. */
	int root; /* The file is written when this process ends, and again as its descendants do. */
	int64_t duration_ns; /* Recording stops for good after so long; 0 for never. */
};

MUST_CHECK bool private_run(const struct private_options *options, struct error *err);
