// Blocks every signal and reads them from a signalfd between bursts of work.
// It must read exactly the signals it sent itself. A profiler's thread with
// signals unblocked would receive them instead, and the process would die.
#include "busy.h"

#include <sys/signalfd.h>

int main(void)
{
	sigset_t all;
	sigfillset(&all);
	CHECK(sigprocmask(SIG_BLOCK, &all, NULL) == 0);
	int signals = signalfd(-1, &all, SFD_NONBLOCK);
	CHECK(signals >= 0);

	for (int i = 0; i < 20; i++) {
		struct signalfd_siginfo info;
		CHECK(kill(getpid(), SIGUSR1) == 0);
		busy_work(20 * MS);
		CHECK(read(signals, &info, sizeof info) == sizeof info &&
		      info.ssi_signo == SIGUSR1);
		CHECK(read(signals, &info, sizeof info) == -1 && errno == EAGAIN);
	}
	return ok();
}
