/* sampler/tick/capture.h: turning a tick into a sample. Signal context, with every signal blocked.
 */
#pragma once
#include "sampler/sys/x86_64.h"

void capture_tick(const struct delivery *tick); /* For a sampled thread. */
