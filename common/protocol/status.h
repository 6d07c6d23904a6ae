/* common/protocol/status.h: how `sleepy status` asks a service. The question is the first message
 * on a new connection. The answer is JSON (docs/service/running.md): in one message, or if it is
 * long in a file that comes with one byte. */
#pragma once
#include "common/protocol/wire.h"

enum { MAX_STATUS_MESSAGE = 64 * 1024 };

struct wire_status {
	struct wire_header header;
	uint64_t magic;
};
