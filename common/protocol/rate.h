/* common/protocol/rate.h: how a service steers the sampling of a program. The collector puts a rate
 * in the ring's control page, or sends it where the socket is the transport. The sampler follows it
 * at its next tick, and says what it really does. */
#pragma once
#include "common/protocol/wire.h"

/* One of these, or a period in nanoseconds. */
enum { RATE_UNSAID, RATE_OWN, RATE_OFF };

struct wire_rate {
	struct wire_header header;
	uint32_t rate;	 /* From the sampler, always a period. */
	uint32_t engine; /* From the sampler only. */
	uint64_t reserved;
};
