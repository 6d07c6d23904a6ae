/* sampler/thread/recent_rules.h: the rules of one thread's recent callers, side by side. Between
 * two ticks a large program pushes the rule table out of the CPU's caches, and a look-up there is
 * three misses in a row. This is small enough to fetch all at once. Safe in signal context. */
#pragma once
#include "unwind/rule.h"

#include <string.h>

enum { RECENT_RULE_BITS = 8 };

/* Zeroed, it is empty. */
struct recent_rules {
	uint32_t unloads; /* modules_unloads, when it was last emptied. */
	struct cached_rule {
		uint64_t address;
		struct rule rule;
	} __attribute__((packed, aligned(4))) entries[1 << RECENT_RULE_BITS];
};

static inline void recent_rules_prepare(struct recent_rules *cache, uint32_t unloads)
{
	if (cache->unloads != unloads)
		memset(cache, 0, sizeof *cache);
	cache->unloads = unloads;
}

/* The one place that the address can have. */
static inline struct cached_rule *recent_rules_entry(struct recent_rules *cache, uint64_t address)
{
	return &cache->entries[address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RECENT_RULE_BITS)];
}
