// Overflows its stack twice: in a thread with a handler on an alternate stack, which must run
// there, and then with no handler, which must be fatal.
// exit: 139
#include "busy.h"

#include <setjmp.h>

static sigjmp_buf recovered;
static char alternate[32768];

static void on_overflow(int sig)
{
	stack_t current;
	char *here = __builtin_frame_address(0);
	CHECK(here > alternate && here < alternate + sizeof alternate);
	CHECK(sigaltstack(NULL, &current) == 0 && current.ss_flags == SS_ONSTACK);
	CHECK(sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, NULL) == -1 && errno == EPERM);
	siglongjmp(recovered, sig);
}

NOINLINE static int descend(int depth)
{
	volatile char padding[1024];
	padding[0] = 1;
	busy_work(10);
	return depth < 0 ? 0 : descend(depth + 1) + padding[0];
}

static void *overflow(void *unused)
{
	CHECK(sigaltstack(&(stack_t){ .ss_sp = alternate, .ss_size = sizeof alternate }, NULL) ==
	      0);
	if (sigsetjmp(recovered, 1) == 0)
		descend(0);
	return unused;
}

int main(void)
{
	struct sigaction action = { .sa_handler = on_overflow,
				    .sa_flags = SA_ONSTACK | SA_RESETHAND };
	CHECK(sigaction(SIGSEGV, &action, NULL) == 0);
	run_threads(1, overflow);
	busy_work(100 * MS);
	ok();
	return descend(0);
}
