/* unwind/rule_cache.h: all the unwind rules of one ELF file, learned a page at a time and kept. */
#pragma once
#include "common/elf/elf_image.h"
#include "unwind/rule.h"

struct rulebook;

/* `file` is borrowed until rulebook_free(). If it is NULL, or its tables are missing or damaged,
 * the rules are RULE_NO_TABLE. */
struct rulebook *rulebook_create(struct elf_image *file);
void rulebook_free(struct rulebook *book); /* Accepts NULL. */

/* The page that holds `elf_addr`, borrowed until rulebook_free(). Never NULL. */
const struct rule_page *rulebook_page(struct rulebook *book, uint64_t elf_addr);
/* The pages that have been asked for, in that order, which tends to put the busiest first. */
size_t rulebook_page_count(const struct rulebook *book);
const struct rule_page *rulebook_page_at(const struct rulebook *book, size_t index,
					 uint64_t *elf_addr);

/* Finds the start of the function that holds `elf_addr`, if the tables list it. */
bool rulebook_function_start(struct rulebook *book, uint64_t elf_addr, uint64_t *start);
