/* sampler/modules/rebind.h: pointing the slots through which a module calls others at wrappers. The
 * module has been relocated, and has not run yet. */
#pragma once
#include <link.h>
#include <stdbool.h>

struct slot {
	const char *name;
	uintptr_t target;
	bool is_lazy;	 /* Then the target does not show where it will lead. */
	bool is_defined; /* By the module itself too. */
};

/* Returns a slot's wrapper, or 0 to leave it. */
typedef uintptr_t slot_chooser(const struct slot *slot, void *context);
void rebind_slots(const struct dl_phdr_info *object, slot_chooser *choose, void *context);

/* A library that is opened with RTLD_DEEPBIND finds libc's functions before our wrappers. If it
 * then reset SIGPROF, the next tick would kill the program. */
void rebind_library(const struct dl_phdr_info *object);
