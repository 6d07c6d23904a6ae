#include "sampler/instrument/import_calls.h"

#include "sampler/instrument/call_code.h"
#include "sampler/instrument/call_paths.h"
#include "sampler/instrument/call_stack.h"

enum { MAX_STUB_SEARCH = 64 };

uintptr_t import_returns[IMPORT_COUNT];
static uint32_t probes[IMPORT_COUNT], entry_count = 1;

const void *import_entry_for(uint32_t probe)
{
	uint32_t *entry = &counting.own->probes[probe].entry;
	if (!*entry && entry_count < IMPORT_COUNT) {
		probes[entry_count] = probe;
		*entry = entry_count++;
	}
	return *entry ? import_entries[*entry] : NULL;
}

static const char *stub_for(uintptr_t return_address)
{
	static atomic_bool warned;
	uint32_t first = bucket_of(return_address, IMPORT_COUNT);
	for (uint32_t i = first; i < first + MAX_STUB_SEARCH; i++) {
		uintptr_t *slot = &import_returns[i % IMPORT_COUNT], found = *slot;
		if (!found && __atomic_compare_exchange_n(slot, &found, return_address, false,
							  __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
			found = return_address;
		if (found == return_address)
			return import_stubs[i % IMPORT_COUNT];
	}
	if (!warned && !atomic_exchange(&warned, true))
		connection_warn(
			"it calls libraries from too many places, so some calls have no times");
	return NULL;
}

struct import_route import_route(uint32_t entry, uintptr_t *slot)
{
	uint32_t index = probes[entry];
	const struct probe *probe = &counting.own->probes[index];
	struct import_route route = { *(const uintptr_t *)probe->key, NULL };
	bool is_timed = probe->kind == PROBE_TIMED;
	if ((is_timed && counting.table->excluded[index]) ||
	    (probe->only_from && modules_find(*slot) != probe->only_from))
		return route;
	/* One timed function has jumped to another. They return together. */
	uintptr_t site = import_is_return(*slot) ? 0 : *slot;
	if (is_timed && site && (route.stub = stub_for(site)))
		*slot = (uintptr_t)route.stub + IMPORT_STUB_RETURN;
	import_entered(index, slot, site, is_timed && (route.stub || !site));
	return route;
}
