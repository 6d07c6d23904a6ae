#include "sampler/instrument/call_paths.h"

#include "common/numbers.h"
#include "sampler/instrument/call_code.h"
#include "sampler/instrument/frame_base.h"
#include "sampler/instrument/plt_stubs.h"
#include "unwind/registers.h"

#include <string.h>

/* How much of the limits, in halves, may be used up by... */
enum allowance {
	WHOLE_PATHS = 2,
	MARKED_PATHS = 3, /* ...calls under a marker where their path was cut... */
	FLAT_PATHS = 4,	  /* ...and by those under one at their thread's root. */
};
_Static_assert(CALL_PATH_LIMIT / 2 * FLAT_PATHS + CALL_MAX_THREADS < CALL_MAX_PATHS, "no room");

static _Atomic uint64_t frames_in_all;

static struct call_code code_in(const struct code_range *module, uintptr_t address)
{
	return module ? (struct call_code){ module->identity, address - module->bias }
		      : (struct call_code){ 0, address };
}

static void push_on_chain(uint32_t *first, uint32_t *next, uint32_t index)
{
	*next = load_shared(first);
	while (!__atomic_compare_exchange_n(first, next, index, false, __ATOMIC_RELEASE,
					    __ATOMIC_RELAXED))
		continue;
}

static uint32_t revive_probe(const struct probe *wanted)
{
	struct probe *probes = counting.own->probes;
	uint32_t index =
		load_shared(&counting.own->probe_buckets[bucket_of(wanted->key, PROBE_BUCKETS)]);
	while (index &&
	       (probes[index].key != wanted->key || probes[index].identity != wanted->identity ||
		probes[index].function != wanted->function))
		index = probes[index].next;
	if (index)
		__atomic_store_n(&probes[index].unloads, wanted->unloads, __ATOMIC_RELAXED);
	return index;
}

static uint32_t add_probe(const struct probe *wanted, enum call_probe_kind kind)
{
	static atomic_bool warned;
	uint32_t index = call_table_take(&counting.header.probe_count, 1, CALL_MAX_PROBES);
	if (!index) {
		if (!atomic_exchange(&warned, true))
			connection_warn("it has too many functions, so some were not counted");
		return 0;
	}
	struct probe *probe = &counting.own->probes[index];
	*probe = *wanted;
	__atomic_store_n(&probe->shared.kind, kind, __ATOMIC_RELEASE);
	call_table_publish_probe(index);
	push_on_chain(&counting.own->probe_buckets[bucket_of(probe->key, PROBE_BUCKETS)],
		      &probe->next, index);
	return index;
}

/* A library without start-up code is not known yet. */
static const struct code_range *find_running_module(uintptr_t address)
{
	const struct code_range *module = modules_find(address);
	if (!module && (module = modules_discover(address)) && connection_current())
		modules_announce(connection_current(), -1);
	return module;
}

static void locate_slot(struct probe *probe, const struct code_range *module)
{
	struct frame_base base;
	if (!frame_base_find(modules_image(module), module->bias, probe->key - 1, &base))
		return;
	/* The slot is just below the base, and a hook's SP just below its function's. */
	probe->slot_word = base.offset / sizeof(uintptr_t) - (base.register_number == DW_BP);
	probe->slot_base = base.register_number == DW_SP   ? SLOT_FROM_SP
			   : base.register_number == DW_BP ? SLOT_FROM_BP
							   : SLOT_UNKNOWN;
}

uint32_t probe_for_hook(uintptr_t return_address, uintptr_t function)
{
	const struct code_range *module = find_running_module(return_address - 1);
	struct probe wanted = { .key = return_address,
				.function = function,
				.unloads = modules_unloads,
				.identity = module ? module->identity : 0 };
	uint32_t index = revive_probe(&wanted);
	if (index)
		return index;
	uintptr_t code = function_code(function);
	const struct code_range *owner = modules_find(code);
	wanted.shared.function = code_in(owner, code);
	if (module && owner == module && is_first_such_call(code, return_address))
		wanted.kind = PROBE_ENTRY;
	if (module)
		locate_slot(&wanted, module);
	return add_probe(&wanted, CALL_PROBE_HOOK);
}

uint32_t probe_for_import(const void *slot, const char *name, enum probe_kind kind,
			  uintptr_t caller, uintptr_t callee)
{
	const struct code_range *module = modules_find(caller);
	struct probe wanted = { .key = (uintptr_t)slot,
				.function = function_address(callee),
				.unloads = modules_unloads,
				.identity = module ? module->identity : 0,
				.kind = kind,
				.shared.function = code_in(modules_find(callee), callee) };
	uint32_t index = revive_probe(&wanted);
	if (index)
		return index;
	size_t length = strlen(name);
	wanted.shared.name =
		call_table_take(&counting.header.name_bytes, length + 1, CALL_NAME_BYTES);
	if (!wanted.shared.name)
		return 0;
	memcpy(counting.own->names + wanted.shared.name, name, length);
	return add_probe(&wanted, CALL_PROBE_IMPORT);
}

static bool is_call(const struct path *path)
{
	return path->shared.kind == CALL_PATH_CALL || path->shared.kind == CALL_PATH_INLINED;
}

static bool is_marker(const struct path *path)
{
	return path->shared.kind == CALL_PATH_TOO_MANY || path->shared.kind == CALL_PATH_TOO_DEEP;
}

static bool enters(const struct path *path, uintptr_t function)
{
	return is_call(path) && counting.own->probes[path->shared.probe].function == function;
}

/* 0 if a path with this key is to be its own. */
static uint32_t find_context(struct path_key key)
{
	const struct path *paths = counting.own->paths;
	uintptr_t function = counting.own->probes[key.probe].function;
	if (is_marker(&paths[key.parent]))
		return key.parent;
	uint32_t index = key.parent;
	while (index && !enters(&paths[index], function))
		index = paths[index].shared.parent;
	if (!index)
		return 0;
	index = paths[key.parent].first_child;
	while (index && !enters(&paths[index], function))
		index = paths[index].next_sibling;
	return index ? paths[index].shared.context : 0;
}

static void fill_path(uint32_t index, struct path_key key, enum call_path_kind kind)
{
	struct path *path = &counting.own->paths[index], *parent = &counting.own->paths[key.parent];
	bool is_a_call = kind == CALL_PATH_CALL || kind == CALL_PATH_INLINED;
	path->site = key.site;
	path->depth = key.parent ? parent->depth + 1 : 0;
	path->shared =
		(struct call_step){ .parent = key.parent,
				    .probe = key.probe,
				    .context = (is_a_call ? find_context(key) : 0) ?: index };
	if (key.site)
		path->shared.site = code_in(modules_find(key.site - 1), key.site - 1);
	frames_in_all += path->depth;
	__atomic_store_n(&path->shared.kind, kind, __ATOMIC_RELEASE);
	call_table_publish_path(index);
	if (key.parent) {
		push_on_chain(&parent->first_child, &path->next_sibling, index);
		push_on_chain(path_bucket(key), &path->next, index);
	}
}

static uint32_t add_within(enum allowance allowance, struct path_key key, enum call_path_kind kind)
{
	uint32_t index = allowance == FLAT_PATHS || frames_in_all < CALL_FRAME_LIMIT / 2 * allowance
				 ? call_table_take(&counting.header.path_count, 1,
						   CALL_PATH_LIMIT / 2 * allowance)
				 : 0;
	if (index)
		fill_path(index, key, kind);
	return index;
}

/* Under a marker, calls are told apart by their function alone. */
static uint32_t add_under_marker(enum allowance allowance, uint32_t parent,
				 enum call_path_kind kind, uint32_t probe)
{
	struct path_key key = { .parent = parent };
	if (!is_marker(&counting.own->paths[parent]))
		key.parent = path_find(key) ?: add_within(allowance, key, kind);
	key.probe = probe;
	return key.parent ? path_find(key) ?: add_within(allowance, key, CALL_PATH_CALL) : 0;
}

uint32_t path_add(struct path_key key, enum call_path_kind kind, uint32_t root)
{
	const struct path *parent = &counting.own->paths[key.parent];
	bool is_too_deep = parent->depth >= CALL_DEPTH_LIMIT;
	uint32_t index = is_too_deep || is_marker(parent) ? 0 : add_within(WHOLE_PATHS, key, kind);
	if (!index)
		index = add_under_marker(MARKED_PATHS, key.parent,
					 is_too_deep ? CALL_PATH_TOO_DEEP : CALL_PATH_TOO_MANY,
					 key.probe);
	if (!index)
		index = add_under_marker(FLAT_PATHS, root, CALL_PATH_TOO_MANY, key.probe);
	return index ?: root + 1;
}

/* Its marker follows it, as the last resort. */
uint32_t path_add_root(uint32_t track)
{
	uint32_t root = call_table_take(&counting.header.path_count, 2, CALL_MAX_PATHS);
	if (root) {
		fill_path(root, (struct path_key){ .probe = track }, CALL_PATH_THREAD);
		fill_path(root + 1, (struct path_key){ .parent = root }, CALL_PATH_TOO_MANY);
	}
	return root;
}
