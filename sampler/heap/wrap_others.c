/* jemalloc, tcmalloc and mimalloc have their own operator new, and more functions that never call
 * malloc or free. To export wrappers for those would take calls away from libraries that bring
 * their own. So only the slots that lead to the allocator are pointed at wrappers. */
#include "common/numbers.h"
#include "sampler/heap/allocator.h"
#include "sampler/heap/sampling.h"
#include "sampler/modules/dynamic.h"
#include "sampler/modules/modules.h"
#include "sampler/modules/rebind.h"

#include <stdio.h>
#include <string.h>

// clang-format off
#define NEW_FORMS(X, name) X(name) X(name##RKSt9nothrow_t) X(name##St11align_val_t) \
	X(name##St11align_val_tRKSt9nothrow_t)
#define DELETE_FORMS(X, name) NEW_FORMS(X, name) X(name##m) X(name##mSt11align_val_t)
#define ALLOCATING(X) NEW_FORMS(X, _Znwm) NEW_FORMS(X, _Znam) X(mallocx)
#define FREEING(X) DELETE_FORMS(X, _ZdlPv) DELETE_FORMS(X, _ZdaPv) X(dallocx) X(sdallocx) \
	X(cfree) X(free_sized) X(free_aligned_sized) X(tc_free) X(mi_free)
#define ALL(X) ALLOCATING(X) FREEING(X) X(rallocx) X(reallocarray) X(strdup) X(strndup)
// clang-format on

/* None has more than three arguments, all in integer registers. */
typedef void *function(uintptr_t first, uintptr_t second, uintptr_t third);
#define WRAPPER(name) static void *wrap_##name(uintptr_t first, uintptr_t second, uintptr_t third)
#define CALL(name) next_##name(first, second, third)

#define DECLARE(name) static function *next_##name;
ALL(DECLARE)

#define WRAP_ALLOCATING(name)                        \
	WRAPPER(name)                                \
	{                                            \
		RETURN_ALLOCATED(CALL(name), first); \
	}
ALLOCATING(WRAP_ALLOCATING)

#define WRAP_FREEING(name)                       \
	WRAPPER(name)                            \
	{                                        \
		heap_before_free((void *)first); \
		return CALL(name);               \
	}
FREEING(WRAP_FREEING)

WRAPPER(rallocx)
{
	RETURN_RESIZED(CALL(rallocx), (void *)first, second);
}

WRAPPER(reallocarray)
{
	size_t size;
	if (__builtin_mul_overflow(second, third, &size))
		return CALL(reallocarray);
	RETURN_RESIZED(CALL(reallocarray), (void *)first, size);
}

WRAPPER(strdup)
{
	RETURN_ALLOCATED(CALL(strdup), first ? strlen((char *)first) + 1 : 0);
}

WRAPPER(strndup)
{
	RETURN_ALLOCATED(CALL(strndup), first ? strnlen((char *)first, second) + 1 : 0);
}

static const struct detour {
	const char *name;
	function *wrapper, **next;
} detours[] = {
#define LIST(name) { #name, wrap_##name, &next_##name },
	ALL(LIST)
};

static uintptr_t choose_wrapper(const struct slot *slot, void *is_opened)
{
	/* One that was opened with RTLD_DEEPBIND would find its own definition. */
	bool takes_lazy = !slot->is_defined || !is_opened;
	for (const struct detour *detour = detours; detour < detours + COUNT_OF(detours); detour++)
		if (*detour->next && strcmp(detour->name, slot->name) == 0 &&
		    ((slot->is_lazy && takes_lazy) || slot->target == (uintptr_t)*detour->next))
			return (uintptr_t)detour->wrapper;
	return 0;
}

static int rebind_object(struct dl_phdr_info *object, size_t size, void *allocators)
{
	(void)size;
	if (object->dlpi_addr != ((struct dl_phdr_info *)allocators)->dlpi_addr)
		rebind_slots(object, choose_wrapper, NULL);
	return 0;
}

/* The program's own definition comes before ours, and so does a library that was preloaded first.
 */
static void warn_of_unseen_allocator(void)
{
	struct first_definition first = dynamic_first_definition("malloc");
	if (modules_find(first.address) == modules_find((uintptr_t)heap_begin))
		return;
	char text[256];
	const char *path = first.object.dlpi_name;
	snprintf(text, sizeof text, "its heap is missing, but for what it maps: %.100s%s", path,
		 *path ? " has a malloc, and must come after the sampler in LD_PRELOAD"
		       : "it has its own malloc inside, which cannot be seen");
	connection_warn(text);
}

void heap_begin(void)
{
	warn_of_unseen_allocator();
	struct dl_phdr_info library;
	if (!allocator_describe(&library))
		return;
	for (const struct detour *detour = detours; detour < detours + COUNT_OF(detours);
	     detour++) {
		uintptr_t address = dynamic_first_definition(detour->name).address;
		*detour->next = allocator_holds((void *)address) ? (function *)address : NULL;
	}
	dl_iterate_phdr(rebind_object, &library);
}

void heap_notice_library(uintptr_t address)
{
	const struct code_range *range = modules_find(address);
	struct dl_phdr_info library, object;
	if (range && !modules_is_permanent(range) && allocator_describe(&library) &&
	    modules_describe(address, &object))
		rebind_slots(&object, choose_wrapper, &object);
}
