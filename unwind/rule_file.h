/* unwind/rule_file.h: all the rule pages of one module's code, as a block of bytes that can be kept
 * on a disk. */
#pragma once
#include "common/file.h"
#include "unwind/rule_cache.h"
#include "unwind/rule_table.h"

/* For the ELF addresses from `start` to `end`. The caller frees its data. */
struct bytes rule_file_build(struct rule_cache *cache, uint64_t start, uint64_t end);
/* Whether it is whole, is for those addresses, and is safe for a sampler to walk by. The bytes are
 * aligned as by malloc(). */
bool rule_file_is_valid(struct bytes file, uint64_t start, uint64_t end);

/* Adds the pages of a valid one, as far as there is room. */
void rule_file_add_to(struct bytes file, struct rule_table *table, uint64_t identity);
