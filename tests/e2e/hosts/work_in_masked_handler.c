// Does all its work in a handler that blocks every signal, with vector registers in use around it.
// The work must be sampled, and the mask look right in the handler and after it.
#include "busy.h"

static int blocks_sigprof(void)
{
	sigset_t mask;
	CHECK(sigprocmask(SIG_BLOCK, NULL, &mask) == 0);
	return sigismember(&mask, SIGPROF);
}

static void on_signal(int sig)
{
	static volatile double clobber = 1;
	clobber = clobber * 1.5 + sig;
	CHECK(blocks_sigprof());
	busy_work(10 * MS);
}

int main(void)
{
	static char stack[65536];
	CHECK(sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof stack }, NULL) == 0);
	for (int i = 0; i < 30; i++) {
		struct sigaction action = { .sa_handler = on_signal,
					    .sa_flags = i % 2 ? SA_ONSTACK : 0 },
				 found;
		sigfillset(&action.sa_mask);
		CHECK(sigaction(SIGILL, &action, NULL) == 0 &&
		      sigaction(SIGTRAP, &action, NULL) == 0);
		CHECK(sigaction(SIGTRAP, NULL, &found) == 0 && found.sa_handler == on_signal);
		CHECK(sigismember(&found.sa_mask, SIGPROF) && signal(SIGILL, SIG_DFL) == on_signal);
		double kept = i + 0.5;
		__asm__ volatile("int3" : "+x"(kept));
		CHECK(kept == i + 0.5 && !blocks_sigprof());
	}
	return ok();
}
