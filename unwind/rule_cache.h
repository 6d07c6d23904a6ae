/* unwind/rule_cache.h: all the unwind rules of one ELF file, learned a page at a time and kept. */
#pragma once
#include "common/elf/elf_image.h"
#include "unwind/rule.h"

struct rule_cache;

/* `file` is borrowed until rule_cache_free(). If it is NULL, or neither its tables nor its
 * instructions tell, the rules are RULE_NO_TABLE. */
struct rule_cache *rule_cache_create(struct elf_image *file);
void rule_cache_free(struct rule_cache *cache); /* Accepts NULL. */

/* The page that holds `elf_addr`, borrowed until rule_cache_free(). Never NULL. */
const struct rule_page *rule_cache_page(struct rule_cache *cache, uint64_t elf_addr);
/* The pages that have been asked for, in that order, which tends to put the busiest first. */
size_t rule_cache_page_count(const struct rule_cache *cache);
const struct rule_page *rule_cache_page_at(const struct rule_cache *cache, size_t index,
					   uint64_t *elf_addr);

/* Finds the start of the function that holds `elf_addr`, if the tables list it. */
bool rule_cache_function_start(struct rule_cache *cache, uint64_t elf_addr, uint64_t *start);
