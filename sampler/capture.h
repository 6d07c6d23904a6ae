/* sampler/capture.h: turning a tick into a sample. Signal context, with every signal blocked. */
#pragma once
#include <signal.h>
#include <sys/ucontext.h>

void capture_tick(const siginfo_t *info, const ucontext_t *context);
