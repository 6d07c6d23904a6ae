/* Works on tests/symbolize/fixtures/names.cpp, which tests/symbolize/rules.mk builds. */
#include "common/cleanup.h"
#include "symbolize/elf/elf_file.h"
#include "symbolize/module.h"
#include "tests/unit/suite.h"
#include "tests/unit/symbolize/memory_file.h"

#include <fcntl.h>

enum { MAX_FRAMES = 8, ROUNDS = 150, STRIDE = 7 };

static struct elf_file *sample;
static uint8_t *contents;
static GElf_Shdr text;

static GElf_Shdr section_named(const char *name)
{
	GElf_Shdr header;
	ck_assert_msg(gelf_getshdr(elf_file_section(sample, name), &header), "no %s", name);
	return header;
}

static void load_sample(void)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	AUTO_FREE char *path = xasprintf("%s.sample", self);
	struct error err;
	sample = elf_file_adopt(open(path, O_RDONLY | O_CLOEXEC), path, &err);
	ck_assert_msg(sample, "%s", err.message);
	contents = xcalloc(sample->size, 1);
	ck_assert_int_eq(pread(sample->fd, contents, sample->size, 0), sample->size);
	text = section_named(".text");
}

static void free_sample(void)
{
	elf_file_close(sample);
	free(contents);
}

/* NULL if the bytes are refused. */
static struct module *module_of(const void *bytes, size_t size)
{
	AUTO_CLOSE int fd = memory_file(bytes, size);
	struct module *module = NULL;
	struct error err;
	if (!module_open(fd, "/nowhere/sample", &module, &err))
		ck_assert_str_eq(err.message, "/nowhere/sample is not a readable ELF file");
	return module;
}

static const char *real_function(struct module *module, uint64_t elf_addr)
{
	struct source_frame frames[MAX_FRAMES];
	size_t count = module ? module_lookup(module, elf_addr, frames, MAX_FRAMES) : 0;
	return count ? frames[count - 1].function : NULL;
}

START_TEST(other_files_are_refused)
{
	ck_assert_ptr_null(module_of("", 0));
	ck_assert_ptr_null(module_of("#!/bin/sh\n", 10));
	ck_assert_ptr_null(module_of(contents, EI_NIDENT));
}
END_TEST

START_TEST(a_small_capacity_keeps_the_outermost_frames)
{
	struct module *module = module_of(contents, sample->size);
	struct source_frame all[MAX_FRAMES], outermost;
	uint64_t address = text.sh_addr;
	while (module_lookup(module, address, all, MAX_FRAMES) != 2)
		ck_assert_uint_lt(++address, text.sh_addr + text.sh_size);
	ck_assert_uint_eq(module_lookup(module, address, &outermost, 1), 1);
	ck_assert_str_eq(outermost.function, all[1].function);
	ck_assert_uint_eq(outermost.line, all[1].line);
	ck_assert_uint_eq(module_lookup(module, address, NULL, 0), 0);
	module_close(module);
}
END_TEST

START_TEST(a_file_cut_while_open_does_no_harm)
{
	AUTO_CLOSE int fd = memory_file(contents, sample->size);
	struct module *module;
	struct error err;
	ck_assert(module_open(fd, "/nowhere/sample", &module, &err));
	ck_assert_int_eq(ftruncate(fd, 0), 0);
	ck_assert_pstr_eq(real_function(module, sample->header.e_entry), "_start");
	ck_assert_pstr_eq(real_function(module, section_named(".plt").sh_addr + 16), NULL);
	module_close(module);
}
END_TEST

static struct module *damaged_module(uint64_t offset, uint64_t size, uint64_t seed)
{
	AUTO_FREE uint8_t *copy = xmemdup(contents, sample->size);
	uint64_t random = scramble(seed + 1);
	for (int left = 1 << seed % 6; left > 0; left--) {
		random = scramble(random + 1);
		copy[offset + random % size] = random >> 56;
	}
	return module_of(copy, sample->size);
}

/* Every function that is still named has its own name. Padding may gain one. */
static void check_damage_to(uint64_t offset, uint64_t size, uint64_t end_of_code)
{
	struct module *intact = module_of(contents, sample->size);
	for (uint64_t seed = 0; seed < ROUNDS; seed++) {
		struct module *damaged = damaged_module(offset, size, seed);
		for (uint64_t address = text.sh_addr; address < end_of_code; address += STRIDE) {
			const char *name = real_function(damaged, address);
			const char *expected = real_function(intact, address);
			/* Symbols cannot confirm template arguments or a lambda's line. */
			if (name && expected &&
			    strncmp(name, expected, strcspn(expected, "<{") + 1) != 0)
				ck_abort_msg("seed %lu: %s became %s", seed, expected, name);
		}
		module_close(damaged);
	}
	module_close(intact);
}

static const char *const checked_sections[] = {
	".debug_info",	   ".debug_abbrev",   ".debug_line",	    ".debug_str",
	".debug_line_str", ".debug_rnglists", ".dynamic",	    ".gnu.hash",
	".gnu.version",	   ".eh_frame_hdr",   ".note.gnu.build-id", ".shstrtab",
};

START_TEST(a_damaged_section_gives_no_wrong_name)
{
	GElf_Shdr section = section_named(checked_sections[_i]);
	check_damage_to(section.sh_offset, section.sh_size, text.sh_addr + text.sh_size);
}
END_TEST

START_TEST(damaged_headers_give_no_wrong_name)
{
	const GElf_Ehdr *header = &sample->header;
	uint64_t end = text.sh_addr + text.sh_size;
	check_damage_to(0, header->e_phoff + header->e_phnum * header->e_phentsize, end);
	check_damage_to(header->e_shoff, header->e_shnum * header->e_shentsize, end);
}
END_TEST

/* Damage here can leave a valid table that says something else, so only safety is checked. */
static const char *const unchecked_sections[] = { ".symtab", ".strtab", ".dynsym",
						  ".dynstr", ".plt",	".rela.plt" };

START_TEST(damaged_symbols_give_whole_frames_or_none)
{
	GElf_Shdr section = section_named(unchecked_sections[_i]);
	uint64_t first = section_named(".plt").sh_addr;
	for (uint64_t seed = 0; seed < ROUNDS; seed++) {
		struct module *module = damaged_module(section.sh_offset, section.sh_size, seed);
		for (uint64_t address = first; address < text.sh_addr + text.sh_size;
		     address += STRIDE) {
			struct source_frame frame;
			if (module_lookup(module, address, &frame, 1) &&
			    !(*frame.function && *frame.signature))
				ck_abort_msg("seed %lu gives an empty name", seed);
		}
		module_close(module);
	}
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, load_sample, free_sample);
	tcase_add_test(tests, other_files_are_refused);
	tcase_add_test(tests, a_small_capacity_keeps_the_outermost_frames);
	tcase_add_test(tests, a_file_cut_while_open_does_no_harm);
	tcase_add_loop_test(tests, a_damaged_section_gives_no_wrong_name, 0,
			    COUNT_OF(checked_sections));
	tcase_add_test(tests, damaged_headers_give_no_wrong_name);
	tcase_add_loop_test(tests, damaged_symbols_give_whole_frames_or_none, 0,
			    COUNT_OF(unchecked_sections));
}
