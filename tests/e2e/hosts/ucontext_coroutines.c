// Switches rapidly among coroutines on 16 KiB stacks with guard pages between them.
// The stack pointer is outside the thread's known stack, samples land half-way
// through a switch, and copying past the top hits a guard page. An unwinder run
// on the coroutine's own stack can overflow it.
#include "busy.h"

#include <sys/mman.h>
#include <ucontext.h>

enum { COROUTINES = 8, ROUNDS = 6000, STACK = 16384, GUARD = 65536 };

static ucontext_t scheduler, coroutines[COROUTINES];
static int steps;

static void run(int self)
{
	for (int round = 0; round < ROUNDS; round++) {
		busy_work(7);
		CHECK(steps++ == round * COROUTINES + self);
		CHECK(swapcontext(&coroutines[self], &scheduler) == 0);
	}
}

static void create(int index, char *stack)
{
	ucontext_t *context = &coroutines[index];
	CHECK(mprotect(stack, STACK, PROT_READ | PROT_WRITE) == 0);
	memset(stack, 0xa5, STACK); // recycled stacks are not zeroed
	CHECK(getcontext(context) == 0);
	context->uc_stack = (stack_t){ .ss_sp = stack, .ss_size = STACK };
	context->uc_link = &scheduler;
	makecontext(context, (void (*)(void))run, 1, index);
}

NOINLINE static void resume(int index)
{
	CHECK(swapcontext(&scheduler, &coroutines[index]) == 0);
}

int main(void)
{
	size_t size = (2 * COROUTINES + 1) * GUARD;
	char *memory = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	CHECK(memory != MAP_FAILED);
	for (int i = 0; i < COROUTINES; i++)
		create(i, memory + (2 * i + 1) * GUARD);
	for (int i = 0; i < (ROUNDS + 1) * COROUTINES; i++)
		resume(i % COROUTINES);
	CHECK(steps == ROUNDS * COROUTINES);
	return ok();
}
