/* An ELF file as the loader sees it: segments, notes, the dynamic section and unwind tables, Go's
 * among them. */
#include "common/elf/elf_dynamic.h"
#include "common/elf/go_table.h"
#include "interpreters/interpreter.h"
#include "tests/fuzz/fuzz.h"
#include "unwind/registers.h"
#include "unwind/rule_cache.h"

enum { BYTES_TRIED = 2 * RULE_PAGE_BYTES, STRIDE = 61, SEGMENTS_TRIED = 16 };

static void check_rules(struct rule_cache *book, const Elf64_Phdr *code)
{
	for (uint64_t offset = 0; offset < MIN(code->p_filesz, BYTES_TRIED); offset += STRIDE) {
		uint64_t address = code->p_vaddr + offset, start;
		const struct rule *rule = rule_page_find(rule_cache_page(book, address), address);
		REQUIRE(rule->kind <= RULE_UNSUPPORTED && rule->base < REGISTER_COUNT);
		REQUIRE(!rule_cache_function_start(book, address, &start) || start <= address);
	}
}

static void check_go_names(struct elf_image *file, const Elf64_Phdr *code)
{
	static struct go_frame frames[GO_MOST_INLINED];
	struct go_table *table = go_table_open(file);
	for (uint64_t offset = 0; table && offset < MIN(code->p_filesz, BYTES_TRIED);
	     offset += STRIDE)
		REQUIRE(go_table_frames(table, code->p_vaddr + offset, frames) <= GO_MOST_INLINED);
	go_table_close(table);
}

void fuzz(struct bytes input)
{
	AUTO_CLOSE int fd = file_of(input);
	struct elf_image *file;
	struct error err = { "" };
	if (!elf_image_open(fd, &file, &err)) {
		check_error(&err);
		return;
	}
	uint8_t id[WIRE_MAX_BUILD_ID];
	REQUIRE(elf_image_build_id(file, id) <= sizeof id);
	struct dynamic_info info = dynamic_info_read(file);
	dynamic_info_free(&info);

	struct rule_cache *book = rule_cache_create(file);
	const Elf64_Phdr *segment;
	for (size_t i = 0; i < SEGMENTS_TRIED && (segment = elf_image_segment(file, i)); i++)
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
			check_rules(book, segment);
			check_go_names(file, segment);
		}
	if (interpreter_find(file, &(struct interpreter){ 0 }, &err) && *err.message)
		check_error(&err);
	rule_cache_free(book);
	elf_image_close(file);
}
