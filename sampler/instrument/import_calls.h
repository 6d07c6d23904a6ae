/* sampler/instrument/import_calls.h: the entries to which calls of imported functions are
 * redirected.
 *
 * An entry counts the call and goes on through the module's own slot, which is never changed. So
 * the loader binds it as it would have, lazily or not, and the function's address stays what it is.
 * Safe in signal context. */
#pragma once
#include <stdint.h>

/* The entry for an import's probe; NULL if there are too many. One caller at a time. */
const void *import_entry_for(uint32_t probe);

struct import_route {
	uintptr_t function;
	const void *stub; /* That calls it; NULL to jump to it. */
};

/* For sampler/instrument/imports_x86_64.S. `slot` holds the return address. */
struct import_route import_route(uint32_t entry, uintptr_t *slot);
