/* sampler/instrument/call_paths.h: finding and adding probes and paths. Each thread adds only to
 * its own paths, and none takes a lock. Safe in signal context. */
#pragma once
#include "sampler/instrument/call_table.h"
#include "sampler/modules/modules.h"

static inline uint32_t bucket_of(uint64_t key, uint32_t bucket_count)
{
	return (uint32_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> 40) % bucket_count;
}

/* 0 if there is none, or a library has been unloaded since it was last used. A compiler may
 * merge the hooks of two functions, so the key is not enough. */
static inline uint32_t probe_find(uintptr_t key, uintptr_t function)
{
	const struct originals *own = counting.own;
	uint32_t index = load_shared(&own->probe_buckets[bucket_of(key, PROBE_BUCKETS)]);
	while (index && (own->probes[index].key != key || own->probes[index].function != function ||
			 load_shared(&own->probes[index].unloads) != modules_unloads))
		index = own->probes[index].next;
	return index;
}

/* These return the probe that the same code already has, or a new one; 0 if there is no room. */
uint32_t probe_for_hook(uintptr_t return_address, uintptr_t function);
/* `caller` and `callee` are any code addresses in the two modules. */
uint32_t probe_for_import(const void *slot, const char *name, enum probe_kind kind,
			  uintptr_t caller, uintptr_t callee);

struct path_key {
	uint32_t parent, probe;
	uintptr_t site; /* A return address; 0 if unknown. */
};

static inline uint32_t *path_bucket(struct path_key key)
{
	uint64_t mixed = key.site ^ (uint64_t)key.parent << 20 ^ (uint64_t)key.probe << 4;
	return &counting.own->path_buckets[bucket_of(mixed, PATH_BUCKETS)];
}

/* 0 if there is none. */
static inline uint32_t path_find(struct path_key key)
{
	const struct path *paths = counting.own->paths;
	uint32_t index = load_shared(path_bucket(key));
	while (index &&
	       (paths[index].site != key.site || paths[index].shared.parent != key.parent ||
		paths[index].shared.probe != key.probe))
		index = paths[index].next;
	return index;
}

/* For a key that was not found. Past the limits it returns a path under a marker. */
uint32_t path_add(struct path_key key, enum call_path_kind kind, uint32_t root);
uint32_t path_add_root(uint32_t track); /* 0 if there is no room. */
