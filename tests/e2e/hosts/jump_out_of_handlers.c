// Leaves a handler on a small alternate stack by siglongjmp, by a longjmp that restores no mask,
// and by setcontext. A tick that was held back for the handler would never come again. The
// alternate stack lies above the target, which the fortified longjmp asks the kernel about.
// build: -D_FORTIFY_SOURCE=2
#include "busy.h"

#include <setjmp.h>
#include <ucontext.h>

static sigjmp_buf target;
static ucontext_t context;
static volatile int way, arrived;

static void on_signal(int sig)
{
	(void)sig;
	arrived = 1;
	if (way == 2)
		setcontext(&context);
	siglongjmp(target, 1);
}

NOINLINE static void leave_once(void)
{
	arrived = 0;
	if (way == 2)
		getcontext(&context);
	else
		(void)sigsetjmp(target, way == 0);
	if (!arrived)
		raise(SIGUSR1);
}

int main(void)
{
	char stack[16384];
	CHECK(sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof stack }, NULL) == 0);
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_ONSTACK | SA_NODEFER };
	CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
	for (int i = 0; i < 3000; i++) {
		way = i % 3;
		leave_once();
		busy_work(100);
	}
	sigset_t mask;
	CHECK(sigprocmask(SIG_BLOCK, NULL, &mask) == 0 && !sigismember(&mask, SIGPROF));
	CHECK(sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, NULL) == 0);
	return ok();
}
