// Turns faults into C++ exceptions from an alternate stack, as Ada and gcj programs do.
// The exception must unwind through whatever stands between the kernel and the handler.
// build: -fnon-call-exceptions
#include "busy.h"

static int *volatile nowhere;

static void on_fault(int)
{
	throw 7;
}

int main()
{
	static char stack[65536];
	stack_t alternate = { stack, 0, sizeof stack };
	struct sigaction action = {};
	action.sa_handler = on_fault;
	action.sa_flags = SA_ONSTACK | SA_NODEFER;
	CHECK(sigaltstack(&alternate, nullptr) == 0 && sigaction(SIGSEGV, &action, nullptr) == 0);
	int caught = 0;
	for (int i = 0; i < 2000; i++) {
		try {
			*nowhere = 1;
		} catch (int) {
			caught++;
		}
		busy_work(100);
	}
	CHECK(caught == 2000);
	return ok();
}
