#include "sampler/modules/coarse_clock.h"

#include "sampler/modules/dynamic.h"

#include <sys/auxv.h>

void coarse_clock_find(void)
{
	const ElfW(Ehdr) *image = (const void *)getauxval(AT_SYSINFO_EHDR);
	if (!image)
		return;
	struct dl_phdr_info object = { .dlpi_phdr =
					       (const void *)((const char *)image + image->e_phoff),
				       .dlpi_phnum = image->e_phnum };
	for (size_t i = 0; i < object.dlpi_phnum; i++)
		if (object.dlpi_phdr[i].p_type == PT_LOAD && !object.dlpi_phdr[i].p_offset)
			object.dlpi_addr = (uintptr_t)image - object.dlpi_phdr[i].p_vaddr;
	const ElfW(Sym) *symbol = dynamic_find_in(&object, "__vdso_clock_gettime");
	if (symbol)
		vdso_clock_gettime = (void *)(object.dlpi_addr + symbol->st_value);
}
