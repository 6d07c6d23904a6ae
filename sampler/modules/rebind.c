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
	census->definitions += dynamic_find_in(object, census->name) != NULL;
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

/* How many of the module's words the relocation has set, if they can be written. A program has its
 * own copy of a library's variable, with the pointers in it. */
static size_t words_of(const struct dl_phdr_info *object, const ElfW(Rela) * relocation,
		       const ElfW(Sym) * symbol)
{
	uintptr_t address = object->dlpi_addr + relocation->r_offset;
	const ElfW(Phdr) *holder = symbol->st_name ? segment_at(object, PT_LOAD, address) : NULL;
	if (!holder || !(holder->p_flags & PF_W) || address % sizeof address)
		return 0;
	return ELF64_R_TYPE(relocation->r_info) == R_X86_64_COPY ? symbol->st_size / sizeof address
								 : 1;
}

void rebind_slots(const struct dl_phdr_info *object, slot_chooser *choose, void *context)
{
	struct dynamic dynamic;
	if (!dynamic_read(object, &dynamic))
		return;
	for (size_t kind = 0; kind < COUNT_OF(dynamic.relocations); kind++) {
		const struct relocations *list = &dynamic.relocations[kind];
		for (const ElfW(Rela) *each = list->items; each < list->items + list->count;
		     each++) {
			const ElfW(Sym) *symbol = &dynamic.symbols[ELF64_R_SYM(each->r_info)];
			uintptr_t *word = (uintptr_t *)(dynamic.bias + each->r_offset);
			for (size_t left = words_of(object, each, symbol); left; left--, word++) {
				bool is_lazy = kind == 0 && segment_at(object, PT_LOAD, *word);
				struct slot slot = { dynamic.strings + symbol->st_name, *word,
						     is_lazy, symbol->st_shndx != SHN_UNDEF };
				uintptr_t wrapper = choose(&slot, context);
				if (wrapper)
					write_slot(object, word, wrapper);
			}
		}
	}
}

struct libraries {
	struct library own, libc;
};

static uintptr_t choose_instead_of_libc(const struct slot *slot, void *context)
{
	const struct libraries *known = context;
	uintptr_t wrapper = slot->is_defined ? 0 : find_wrapper(&known->own, slot->name),
		  in_libc = wrapper ? address_in(&known->libc, slot->name) : 0;
	if (!in_libc || (!slot->is_lazy && slot->target != in_libc))
		return 0;
	return !slot->is_lazy || has_no_third_definition(slot->name) ? wrapper : 0;
}

void rebind_library(const struct dl_phdr_info *object)
{
	struct libraries known;
	if (find_library((uintptr_t)rebind_library, &known.own) &&
	    find_library((uintptr_t)gnu_get_libc_version, &known.libc))
		rebind_slots(object, choose_instead_of_libc, &known);
}
