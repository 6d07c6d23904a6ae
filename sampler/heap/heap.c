#include "sampler/heap/heap.h"

#include "sampler/heap/wrappers.h"
#include "sampler/modules/dynamic.h"
#include "sampler/modules/modules.h"
#include "sampler/modules/rebind.h"
#include "sampler/sys/glibc.h"

#include <dlfcn.h>
#include <string.h>

/* The library of the program's malloc, such as jemalloc's. NULL if that is libc, or the program. */
static const struct code_range *allocator;

void heap_dlsym(void); /* In dlsym_x86_64.S, which asks the next where to go. */
uintptr_t heap_route_dlsym(void *handle, const char *name);
static uintptr_t next_dlsym;

static const struct detour *detour_named(const char *name)
{
	for (const struct detour *detour = detours; detour->name; detour++)
		if (*detour->next && *detour->name == *name && strcmp(detour->name, name) == 0)
			return detour;
	return NULL;
}

/* By its address, so that aliases and pointers in variables stay equal. 0 if it has none. */
static uintptr_t wrapper_for(uintptr_t function)
{
	for (const struct detour *detour = detours; function && detour->name; detour++)
		if (*detour->next == function)
			return (uintptr_t)detour->wrapper;
	return function && function == next_dlsym ? (uintptr_t)heap_dlsym : 0;
}

static void *find_wrapped(void *handle, const char *name)
{
	void *found = ((__typeof__(dlsym) *)next_dlsym)(handle, name);
	return (void *)wrapper_for((uintptr_t)found) ?: found;
}

/* A foreign function interface frees through what dlsym gives it. All else goes straight on, since
 * the answer may depend on who asks. */
uintptr_t heap_route_dlsym(void *handle, const char *name)
{
	return handle != RTLD_NEXT && name && detour_named(name) ? (uintptr_t)find_wrapped
								 : next_dlsym;
}

/* A lazy slot does not show where it will lead. It is to the first definition, unless the library
 * was opened with RTLD_DEEPBIND, and it or what it has brought along has one of its own. */
struct rebinding {
	bool may_have_own_allocator, may_have_own_functions;
};

static uintptr_t choose_wrapper(const struct slot *slot, void *context)
{
	const struct rebinding *rebinding = context;
	if (!slot->is_lazy)
		return wrapper_for(slot->target);
	if (rebinding->may_have_own_allocator ||
	    (slot->is_defined && rebinding->may_have_own_functions))
		return 0;
	const struct detour *detour = detour_named(slot->name);
	if (detour)
		return wrapper_for(*detour->next);
	return strcmp(slot->name, "dlsym") == 0 ? wrapper_for(next_dlsym) : 0;
}

/* What an allocator maps, or takes from another, is counted as it hands that out. */
static int rebind_at_start(struct dl_phdr_info *object, size_t size, void *unused)
{
	(void)size, (void)unused;
	if (!allocator || object->dlpi_addr != allocator->bias)
		rebind_slots(object, choose_wrapper, &(struct rebinding){ 0 });
	return 0;
}

void heap_begin(void)
{
	struct first_definition first = dynamic_first_definition("malloc");
	const struct code_range *home = modules_find(first.address);
	bool is_inside = !first.address || !*first.object.dlpi_name;
	if (is_inside)
		connection_warn(
			"it has its own malloc inside, which cannot be seen; its heap here is "
			"only what it has mapped");
	else if (home != modules_find((uintptr_t)gnu_get_libc_version))
		allocator = home;
	for (const struct detour *detour = detours; detour->name; detour++) {
		uintptr_t address = dynamic_first_definition(detour->name).address;
		bool is_wanted = detour->kind == DETOUR_IF_ALLOCATORS_OWN
					 ? allocator && modules_find(address) == allocator
					 : detour->kind == DETOUR_MAPS || !is_inside;
		*detour->next = is_wanted ? address : 0;
	}
	next_dlsym = dynamic_first_definition("dlsym").address;
	dl_iterate_phdr(rebind_at_start, NULL);
}

static int has_opened_allocator(struct dl_phdr_info *object, size_t size, void *unused)
{
	(void)size, (void)unused;
	const ElfW(Sym) *symbol = dynamic_find_in(object, "malloc");
	const struct code_range *range =
		symbol ? modules_find(object->dlpi_addr + symbol->st_value) : NULL;
	return range && !modules_is_permanent(range);
}

void heap_notice_library(const struct dl_phdr_info *object)
{
	struct rebinding rebinding = { dl_iterate_phdr(has_opened_allocator, NULL),
				       !strstr(object->dlpi_name, "c++.so") };
	if (rebinding.may_have_own_allocator)
		connection_warn(
			"it has opened a library with a second malloc, so what its later libraries "
			"allocate may be missing, and what they free may seem in use");
	rebind_slots(object, choose_wrapper, &rebinding);
}
