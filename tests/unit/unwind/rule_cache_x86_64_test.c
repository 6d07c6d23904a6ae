/* The rules that come through libunwind, against libdw's separate reading of the same tables. */
#include "common/memory.h"
#include "tests/unit/suite.h"
#include "unwind/cfi.h"
#include "unwind/infer.h"
#include "unwind/registers.h"
#include "unwind/rule_cache.h"
#include "unwind/rule_file.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const libraries[] = {
	"/lib/x86_64-linux-gnu/libc.so.6",
	"/lib/x86_64-linux-gnu/libstdc++.so.6",
	"/lib64/ld-linux-x86-64.so.2",
};

static const Elf64_Phdr *find_segment(struct elf_image *file, uint32_t type, uint32_t flags)
{
	const Elf64_Phdr *segment;
	for (size_t i = 0; (segment = elf_image_segment(file, i)); i++)
		if (segment->p_type == type && (segment->p_flags & flags) == flags)
			return segment;
	ck_abort_msg("no segment of type %u", type);
	return NULL;
}

static int saved_slot(Dwarf_Frame *frame, int number)
{
	Dwarf_Op space[3], *ops;
	size_t count;
	dwarf_frame_register(frame, number, space, &ops, &count);
	bool on_stack = count == 2 && ops[0].atom == DW_OP_call_frame_cfa;
	return on_stack ? (int)ops[1].number : SLOT_UNCHANGED;
}

static bool agrees(Dwarf_Frame *frame, const struct rule *rule)
{
	Dwarf_Op *base;
	size_t count;
	bool is_signal;
	dwarf_frame_info(frame, NULL, NULL, &is_signal);
	dwarf_frame_cfa(frame, &base, &count);
	if (is_signal)
		return rule->kind == RULE_SIGNAL;
	if (count > 1)
		return rule->kind == RULE_PLT || rule->kind == RULE_LOAD;
	if (saved_slot(frame, 16) != -8) /* A thread's root, vfork, longjmp, setcontext. */
		return rule->kind == RULE_ROOT || rule->kind == RULE_IN_REGISTER ||
		       rule->kind == RULE_UNSUPPORTED;
	return rule->kind == RULE_OFFSET && rule->base == base->number &&
	       rule->offset == (int64_t)base->number2 &&
	       (saved_slot(frame, DW_BP) == SLOT_UNCHANGED ||
		rule->bp_slot == saved_slot(frame, DW_BP)) &&
	       (saved_slot(frame, DW_BX) == SLOT_UNCHANGED ||
		rule->bx_slot == saved_slot(frame, DW_BX));
}

START_TEST(rules_equal_libdws)
{
	int fd = open(libraries[_i], O_RDONLY);
	struct elf_image *file;
	struct error err;
	ck_assert(elf_image_open(fd, &file, &err));
	struct rule_cache *cache = rule_cache_create(file);
	elf_version(EV_CURRENT);
	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	Dwarf_CFI *tables = dwarf_getcfi_elf(elf);

	const Elf64_Phdr *code = find_segment(file, PT_LOAD, PF_X);
	size_t covered = 0, in_plt = 0;
	for (uint64_t at = code->p_vaddr; at < code->p_vaddr + code->p_filesz; at += 7) {
		const struct rule *rule = rule_page_find(rule_cache_page(cache, at), at);
		Dwarf_Frame *frame = NULL;
		bool listed = dwarf_cfi_addrframe(tables, at, &frame) == 0;
		if (listed ? !agrees(frame, rule)
			   : rule->kind != RULE_NO_TABLE && !(rule->flags & RULE_INFERRED))
			ck_abort_msg("%s at %#lx: kind %d, register %d%+d", libraries[_i], at,
				     rule->kind, rule->base, rule->offset);
		covered += listed;
		in_plt += rule->kind == RULE_PLT;
		free(frame);
	}
	ck_assert_uint_gt(covered, code->p_filesz / 7 * 9 / 10);
	ck_assert(in_plt > 0 || strstr(libraries[_i], "ld-linux")); /* A newer loader has no PLT. */

	dwarf_cfi_end(tables);
	elf_end(elf);
	rule_cache_free(cache);
	elf_image_close(file);
	close(fd);
}
END_TEST

struct comparison {
	struct rule_cache *cache;
	size_t same, different;
};

/* Where both go by the same register. A frame may be found from SP as well as from BP. */
static void compare_row(void *context, uint64_t start, uint64_t end, const struct rule *rule)
{
	struct comparison *comparison = context;
	const struct rule *known = rule_page_find(rule_cache_page(comparison->cache, start), start);
	if (known->kind != RULE_OFFSET || known->flags & RULE_INFERRED || known->base != rule->base)
		return;
	*(rule->kind == RULE_OFFSET && rule->offset == known->offset ? &comparison->same
								     : &comparison->different) +=
		end - start;
}

START_TEST(rules_from_instructions_equal_those_from_tables)
{
	int fd = open(libraries[_i], O_RDONLY);
	struct elf_image *file;
	struct error err;
	ck_assert(elf_image_open(fd, &file, &err));
	const Elf64_Phdr *code = find_segment(file, PT_LOAD, PF_X);
	struct code_span all = { code->p_vaddr, code->p_vaddr + code->p_filesz };
	struct comparison comparison = { rule_cache_create(file), 0, 0 };
	for (uint64_t at = all.start; at < all.end; at += RULE_PAGE_BYTES)
		infer_rules(file, all, (struct code_span){ at, MIN(at + RULE_PAGE_BYTES, all.end) },
			    compare_row, &comparison);
	ck_assert_uint_gt(comparison.same, code->p_filesz / 4 * 3);
	ck_assert_uint_lt(comparison.different, comparison.same / 50);
	rule_cache_free(comparison.cache);
	elf_image_close(file);
	close(fd);
}
END_TEST

START_TEST(damaged_tables_give_rules_that_are_safe_to_follow)
{
	int original = open(libraries[2], O_RDONLY), fd = memfd_create("damaged", 0);
	struct stat status;
	ck_assert_int_eq(fstat(original, &status), 0);
	char *bytes = xcalloc(1, status.st_size);
	ck_assert_int_eq(read(original, bytes, status.st_size), status.st_size);
	ck_assert_int_eq(write(fd, bytes, status.st_size), status.st_size);
	struct elf_image *file;
	struct error err;
	ck_assert(elf_image_open(fd, &file, &err));

	unsigned seed = _i;
	uint64_t tables = find_segment(file, PT_GNU_EH_FRAME, 0)->p_offset;
	for (int i = 0; i < 400; i++) {
		char noise = (char)rand_r(&seed);
		ck_assert_int_eq(pwrite(fd, &noise, 1, tables + 12 + rand_r(&seed) % 16000), 1);
	}
	struct rule_cache *cache = rule_cache_create(file);
	const Elf64_Phdr *code = find_segment(file, PT_LOAD, PF_X);
	for (uint64_t at = code->p_vaddr; at < code->p_vaddr + code->p_filesz; at += 16) {
		const struct rule *rule = rule_page_find(rule_cache_page(cache, at), at);
		if (rule->kind > RULE_UNSUPPORTED || rule->base >= REGISTER_COUNT)
			ck_abort_msg("kind %d, register %d", rule->kind, rule->base);
	}
	rule_cache_free(cache);
	elf_image_close(file);
	free(bytes);
}
END_TEST

START_TEST(a_file_of_rules_holds_them_all_and_shows_any_damage)
{
	int fd = open(libraries[2], O_RDONLY);
	struct elf_image *image;
	struct error err;
	ck_assert(elf_image_open(fd, &image, &err));
	struct rule_cache *cache = rule_cache_create(image);
	const Elf64_Phdr *code = find_segment(image, PT_LOAD, PF_X);
	uint64_t start = code->p_vaddr + 5, end = code->p_vaddr + code->p_filesz;
	struct bytes file = rule_file_build(cache, start, end);
	ck_assert(rule_file_is_valid(file, start, end));

	struct rule_table table = { xcalloc(RULE_TABLE_SIZE, 1), RULE_TABLE_SIZE, 0 };
	rule_file_add_to(file, &table, 7);
	for (uint64_t at = start; at < end; at += 7) {
		const struct rule *rule = rule_table_find(&table, 7, at);
		if (!rule ||
		    memcmp(rule, rule_page_find(rule_cache_page(cache, at), at), sizeof *rule) != 0)
			ck_abort_msg("another rule at %#lx", at);
	}
	ck_assert_ptr_null(rule_table_find(&table, scramble(7), start));

	ck_assert(!rule_file_is_valid(file, start, end + RULE_PAGE_BYTES));
	for (size_t at = 0; at < file.size; at += 1 + at / 16) {
		ck_assert(!rule_file_is_valid((struct bytes){ file.data, at }, start, end));
		file.data[at] ^= 4;
		ck_assert(!rule_file_is_valid(file, start, end));
		file.data[at] ^= 4;
	}
	free(table.memory);
	free(file.data);
	rule_cache_free(cache);
	elf_image_close(image);
	close(fd);
}
END_TEST

/* If this fails with a new libunwind, see whether that one checks register numbers itself. */
START_TEST(libunwinds_rows_have_the_known_layout)
{
	ck_assert(cfi_knows_row_layout());
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, libunwinds_rows_have_the_known_layout);
	tcase_add_test(tests, a_file_of_rules_holds_them_all_and_shows_any_damage);
	tcase_add_loop_test(tests, rules_equal_libdws, 0, COUNT_OF(libraries));
	tcase_add_loop_test(tests, rules_from_instructions_equal_those_from_tables, 0,
			    COUNT_OF(libraries));
	tcase_add_loop_test(tests, damaged_tables_give_rules_that_are_safe_to_follow, 0, 40);
}
