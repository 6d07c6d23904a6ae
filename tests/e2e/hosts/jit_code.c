// Generates x86-64 code in an anonymous mapping, runs it and unmaps it, repeatedly.
// The code belongs to no file, has no unwind tables and keeps data in %rbp, so
// an unwinder that guesses follows a pointer into unreadable memory.
#include "busy.h"

#include <sys/mman.h>

static const unsigned char code[] = {
	0x55,			      //    push %rbp
	0x48, 0x89, 0xd5,	      //    mov  %rdx, %rbp
	0xb9, 0x40, 0x0d, 0x03, 0x00, //    mov  $200000, %ecx
	0xff, 0xc9,		      // 1: dec  %ecx
	0x75, 0xfc,		      //    jnz  1b
	0xff, 0xd6,		      //    call *%rsi
	0x48, 0x89, 0xe8,	      //    mov  %rbp, %rax
	0x5d,			      //    pop  %rbp
	0xc3,			      //    ret
};

typedef void *generated(long us, void (*callee)(long), void *data);

int main(void)
{
	void *unreadable = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	CHECK(unreadable != MAP_FAILED);
	for (int i = 0; i < 1000; i++) {
		void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
				  -1, 0);
		CHECK(page != MAP_FAILED);
		memcpy(page, code, sizeof code);
		CHECK(mprotect(page, 4096, PROT_READ | PROT_EXEC) == 0);
		CHECK(((generated *)page)(300, busy_work, unreadable) == unreadable);
		CHECK(munmap(page, 4096) == 0);
	}
	return ok();
}
