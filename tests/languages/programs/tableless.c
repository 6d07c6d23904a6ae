/* Calls each of kernels.s in turn, computes, and sleeps. */
#include "tests/e2e/programs/common.h"

typedef void kernel(long);
kernel frameless, pushes, realigns, calls_on, obscure;

KEEP static void caller(kernel *run)
{
	for (double end = cpu_seconds() + 0.15; cpu_seconds() < end;)
		run(500000);
}

KEEP static void middle(kernel *run)
{
	caller(run);
}

/* As with `obscure`, only a table tells of this frame. */
KEEP static void described(long count)
{
	__asm__ volatile("mov $64, %%eax; sub %%rax, %%rsp; .cfi_adjust_cfa_offset 64\n"
			 "1: dec %0; jnz 1b; add %%rax, %%rsp; .cfi_adjust_cfa_offset -64"
			 : "+r"(count)
			 :
			 : "rax");
}

int main(void)
{
	kernel *const kernels[] = { frameless, pushes, realigns, calls_on, obscure, described };
	for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++)
		middle(kernels[i]);
	return 0;
}
