/* Moves its own code to anonymous memory, as is done for huge pages, and computes on cue. */
#include "tests/e2e/programs/common.h"

#include <link.h>
#include <sys/mman.h>
#include <sys/prctl.h>

static int move_code(struct dl_phdr_info *program, size_t size, void *unused)
{
	(void)unused;
	for (const ElfW(Phdr) *at = program->dlpi_phdr;
	     at < program->dlpi_phdr + program->dlpi_phnum; at++) {
		if (at->p_type != PT_LOAD || !(at->p_flags & PF_X))
			continue;
		void *code = (void *)(program->dlpi_addr + at->p_vaddr);
		size = at->p_memsz;
		void *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
				  -1, 0);
		REQUIRE(mprotect(memcpy(copy, code, size), size, PROT_READ | PROT_EXEC) == 0 &&
			mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, code) == code);
	}
	return 1;
}

int main(void)
{
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	dl_iterate_phdr(move_code, NULL);
	meet();
	burn(0.4);
	meet();
	return 0;
}
