/* sampler/tick/capture.h: turning a tick, or an allocation, into a sample. Signal context, with
 * every signal blocked.
 */
#pragma once
#include "sampler/sys/x86_64.h"
#include "sampler/transport/connection.h"
#include "unwind/registers.h"

void capture_tick(const struct delivery *tick); /* For a sampled thread. */
/* For any thread. False if the ring is full. */
bool capture_allocation(struct connection *connection, struct registers *registers,
			const struct wire_allocation *allocation);
