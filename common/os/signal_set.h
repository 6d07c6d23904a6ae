/* common/os/signal_set.h: sets of signals as /proc and ptrace give them. */
#pragma once
#include <signal.h>
#include <stdint.h>

#define SIGNAL_BIT(signo) (UINT64_C(1) << (-1 + (signo)))

/* Those that do nothing to a process: `ignored`, and those ignored by default that it does not
 * catch. */
static inline uint64_t signals_without_effect(uint64_t ignored, uint64_t caught)
{
	uint64_t by_default = SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) |
			      SIGNAL_BIT(SIGWINCH);
	return ignored | (by_default & ~caught);
}
