#include "sampler/modules/rebind.h"

#include "common/numbers.h"
#include "sampler/modules/dynamic.h"
#include "sampler/modules/modules.h"
#include "sampler/sys/glibc.h"
#include "sampler/sys/kernel.h"

#include <sys/mman.h>

struct library {
	struct dl_phdr_info object;
	struct dynamic dynamic;
};

static bool find_library(uintptr_t address, struct library *out)
{
	return modules_describe(address, &out->object) && dynamic_read(&out->object, &out->dynamic);
}

static uintptr_t address_in(const struct library *library, const char *name)
{
	const ElfW(Sym) *symbol = dynamic_find(&library->dynamic, name);
	return symbol ? library->dynamic.bias + symbol->st_value : 0;
}

/* 0 also where the version would have to be told. */
static uintptr_t find_wrapper(const struct library *own, const char *name)
{
	const ElfW(Sym) *symbol = dynamic_find(&own->dynamic, name);
	return symbol && own->dynamic.versions[symbol - own->dynamic.symbols] <= VER_NDX_GLOBAL
		       ? own->dynamic.bias + symbol->st_value
		       : 0;
}

struct census {
	const char *name;
	size_t definitions;
};

static int count_definition(struct dl_phdr_info *object, size_t size, void *context)
{
	(void)size;
	struct census *census = context;
	struct dynamic dynamic;
	census->definitions +=
		dynamic_read(object, &dynamic) && dynamic_find(&dynamic, census->name);
	return 0;
}

/* A lazy slot does not show where it will lead, but if only libc and we are left, we will do. */
static bool has_no_third_definition(const char *name)
{
	struct census census = { name, 0 };
	dl_iterate_phdr(count_definition, &census);
	return census.definitions == 2;
}

static const ElfW(Phdr) *
	segment_at(const struct dl_phdr_info *object, uint32_t type, uintptr_t address)
{
	for (const ElfW(Phdr) *segment = object->dlpi_phdr;
	     segment < object->dlpi_phdr + object->dlpi_phnum; segment++)
		if (segment->p_type == type &&
		    address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz)
			return segment;
	return NULL;
}

static void write_slot(const struct dl_phdr_info *object, uintptr_t *slot, uintptr_t value)
{
	uintptr_t page = align_down((uintptr_t)slot, PAGE_BYTES);
	const ElfW(Phdr) *sealed = segment_at(object, PT_GNU_RELRO, (uintptr_t)slot);
	/* The loader seals whole pages only. */
	bool is_sealed = sealed &&
			 page + PAGE_BYTES <= object->dlpi_addr + sealed->p_vaddr + sealed->p_memsz;
	if (is_sealed && kernel_call(mprotect, page, PAGE_BYTES, PROT_READ | PROT_WRITE) != 0)
		return;
	*slot = value;
	if (is_sealed)
		kernel_call(mprotect, page, PAGE_BYTES, PROT_READ);
}

void rebind_library(uintptr_t address)
{
	const struct code_range *range = modules_find(address);
	struct library library, own, libc;
	if (!range || modules_is_permanent(range) || !find_library(address, &library) ||
	    !find_library((uintptr_t)rebind_library, &own) ||
	    !find_library((uintptr_t)gnu_get_libc_version, &libc))
		return;
	for (size_t kind = 0; kind < COUNT_OF(library.dynamic.relocations); kind++) {
		const struct relocations *list = &library.dynamic.relocations[kind];
		for (const ElfW(Rela) *each = list->items; each < list->items + list->count;
		     each++) {
			const ElfW(Sym) *symbol =
				&library.dynamic.symbols[ELF64_R_SYM(each->r_info)];
			if (!symbol->st_name || symbol->st_shndx != SHN_UNDEF)
				continue;
			const char *name = library.dynamic.strings + symbol->st_name;
			uintptr_t wrapper = find_wrapper(&own, name),
				  *slot = (uintptr_t *)(library.dynamic.bias + each->r_offset);
			const ElfW(Phdr) *holder =
				wrapper ? segment_at(&library.object, PT_LOAD, (uintptr_t)slot)
					: NULL;
			if (!holder || !(holder->p_flags & PF_W) || !address_in(&libc, name))
				continue;
			bool is_lazy = segment_at(&library.object, PT_LOAD, *slot);
			if (is_lazy ? has_no_third_definition(name)
				    : *slot == address_in(&libc, name))
				write_slot(&library.object, slot, wrapper);
		}
	}
}
