/* common/status.h: how `sleepy status` asks a service. The question is the first message on a new
 * connection. The answer is one byte with a file attached, which holds JSON (docs/service.md). */
#pragma once
#include "common/wire.h"

struct wire_status {
	struct wire_header header;
	uint64_t magic;
};
