// Calls busy_work from x86-64 assembly that has no unwind tables and keeps data
// in %rbp. Frame-pointer guesses meet a null, an unmapped address, a
// non-canonical one and a frame that points to itself.
#include "busy.h"

// Spins for a while and calls busy_work(us), with `data` in %rbp throughout.
uintptr_t scratch_frame(long us, uintptr_t data);
__asm__(".pushsection .text\n"
	".type scratch_frame, @function\n"
	"scratch_frame:\n"
	"    push %rbp\n"
	"    mov  %rsi, %rbp\n"
	"    push %rsi\n"
	"    push %rsi\n"
	"    mov  $200000, %ecx\n"
	"1:  dec  %ecx\n"
	"    jnz  1b\n"
	"    call busy_work\n"
	"    mov  %rbp, %rax\n"
	"    add  $16, %rsp\n"
	"    pop  %rbp\n"
	"    ret\n"
	".size scratch_frame, . - scratch_frame\n"
	".popsection\n");

int main(void)
{
	uintptr_t cycle[2] = { (uintptr_t)cycle, (uintptr_t)scratch_frame + 8 };
	uintptr_t data[] = { 0, 0x1008, 0xabcdabcdabcdabc8, (uintptr_t)cycle };
	for (int i = 0; i < 1000; i++)
		CHECK(scratch_frame(300, data[i % 4]) == data[i % 4]);
	return ok();
}
