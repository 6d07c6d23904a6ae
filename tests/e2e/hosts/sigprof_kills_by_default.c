// Ignores one SIGPROF, handles one with SA_RESETHAND, and dies of the third.
// exit: 155
#include "busy.h"

static volatile sig_atomic_t handled;

static void on_signal(int sig)
{
	(void)sig;
	handled++;
}

int main(void)
{
	CHECK(signal(SIGPROF, SIG_IGN) == SIG_DFL && raise(SIGPROF) == 0);
	struct sigaction once = { .sa_handler = on_signal, .sa_flags = SA_RESETHAND }, before;
	CHECK(sigaction(SIGPROF, &once, &before) == 0 && before.sa_handler == SIG_IGN);
	busy_work(200 * MS);
	CHECK(handled == 0 && raise(SIGPROF) == 0 && handled == 1);
	ok();
	raise(SIGPROF);
	CHECK(!"still alive");
}
