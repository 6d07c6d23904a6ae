#include "unwind/rule_cache.h"

#include "common/address_map.h"
#include "common/memory.h"
#include "unwind/cfi.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_FUNCTIONS = 1 << 24 };

/* .eh_frame_hdr, in the one encoding that linkers write. */
struct index_header {
	uint8_t encodings[4];
	int32_t tables;
	uint32_t count;
};

struct index_entry {
	int32_t function, table; /* Both count from the header. */
};

struct known_page {
	uint64_t start;
	const struct rule_page *rules;
};

struct rule_cache {
	struct elf_image *file;
	uint64_t header;
	struct index_entry *entries;
	size_t entry_count;
	struct address_map pages;
	ARRAY(struct known_page) in_order;
};

struct page_draft {
	uint64_t start;
	uint32_t covered; /* Offset up to which the rows reach. */
	uint16_t row_count, rule_count;
	struct rule_row rows[RULE_PAGE_BYTES];
	struct rule rules[RULE_PAGE_BYTES];
};

static void read_index(struct rule_cache *cache, const Elf64_Phdr *segment)
{
	static const uint8_t usual_encodings[] = { 1, 0x1b, 0x03, 0x3b };
	struct index_header header;
	if (!elf_image_read(cache->file, segment->p_vaddr, &header, sizeof header) ||
	    memcmp(header.encodings, usual_encodings, sizeof usual_encodings) != 0 ||
	    header.count > MIN(MAX_FUNCTIONS, segment->p_filesz / sizeof *cache->entries))
		return;
	cache->header = segment->p_vaddr;
	cache->entries = xreallocarray(cache->entries, header.count, sizeof *cache->entries);
	bool whole = elf_image_read(cache->file, cache->header + sizeof header, cache->entries,
				    header.count * sizeof *cache->entries);
	cache->entry_count = whole ? header.count : 0;
}

static int compare_entries(const void *a, const void *b)
{
	const struct index_entry *left = a, *right = b;
	return (left->function > right->function) - (left->function < right->function);
}

/* `gcc -static` leaves the index out. Assemblers give a function's start as four bytes that count
 * from their own place; where one did not, libunwind finds that the table is not that function's.
 */
static void make_index(struct rule_cache *cache)
{
	Elf64_Shdr section;
	if (!elf_image_find_section(cache->file, ".eh_frame", &section))
		return;
	struct {
		uint32_t size, common_part; /* The second is 0 in a common part itself. */
		int32_t function;
	} head;
	ARRAY(struct index_entry) entries = { 0 };
	for (uint64_t at = 0;
	     at < MIN(section.sh_size, INT32_MAX) && entries.count < MAX_FUNCTIONS &&
	     elf_image_read(cache->file, section.sh_addr + at, &head, sizeof head) && head.size;
	     at += sizeof head.size + head.size) {
		int64_t function =
			(int64_t)(at + offsetof(__typeof__(head), function)) + head.function;
		if (head.common_part && function <= INT32_MAX)
			ARRAY_PUSH(entries, (struct index_entry){ (int32_t)function, (int32_t)at });
	}
	if (entries.count)
		qsort(entries.items, entries.count, sizeof *entries.items, compare_entries);
	free(cache->entries);
	cache->header = section.sh_addr;
	cache->entries = entries.items;
	cache->entry_count = entries.count;
}

struct rule_cache *rule_cache_create(struct elf_image *file)
{
	struct rule_cache *cache = xcalloc(1, sizeof *cache);
	cache->file = file;
	const Elf64_Phdr *segment;
	for (size_t i = 0; file && (segment = elf_image_segment(file, i)); i++)
		if (segment->p_type == PT_GNU_EH_FRAME)
			read_index(cache, segment);
	if (file && cache->entry_count == 0)
		make_index(cache);
	return cache;
}

void rule_cache_free(struct rule_cache *cache)
{
	if (!cache)
		return;
	address_map_free(&cache->pages, free);
	free(cache->in_order.items);
	free(cache->entries);
	free(cache);
}

static struct frame_entry entry_at(const struct rule_cache *cache, size_t index)
{
	return (struct frame_entry){
		.base = cache->header,
		.table = cache->header + cache->entries[index].table,
		.function = cache->header + cache->entries[index].function,
	};
}

/* How many functions start at or before `elf_addr`. */
static size_t count_up_to(const struct rule_cache *cache, uint64_t elf_addr)
{
	size_t low = 0, high = cache->entry_count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (entry_at(cache, middle).function <= elf_addr)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void extend_draft(struct page_draft *draft, uint32_t end, const struct rule *rule)
{
	if (end <= draft->covered)
		return;
	uint16_t index = 0;
	while (index < draft->rule_count && memcmp(&draft->rules[index], rule, sizeof *rule) != 0)
		index++;
	if (index == draft->rule_count)
		draft->rules[draft->rule_count++] = *rule;
	if (draft->row_count == 0 || draft->rows[draft->row_count - 1].rule != index)
		draft->rows[draft->row_count++] = (struct rule_row){ draft->covered, index };
	draft->covered = end;
}

static uint32_t offset_in_page(const struct page_draft *draft, uint64_t elf_addr)
{
	return elf_addr < draft->start ? 0 : MIN(elf_addr - draft->start, RULE_PAGE_BYTES);
}

static void add_row(void *context, uint64_t start, uint64_t end, const struct rule *rule)
{
	struct page_draft *draft = context;
	extend_draft(draft, offset_in_page(draft, start), &(struct rule){ .kind = RULE_NO_TABLE });
	extend_draft(draft, offset_in_page(draft, end), rule);
}

static struct rule_page *learn_page(struct rule_cache *cache, uint64_t start)
{
	struct page_draft draft;
	draft.start = start;
	draft.covered = draft.row_count = draft.rule_count = 0;
	size_t first = count_up_to(cache, start),
	       end = count_up_to(cache, start + RULE_PAGE_BYTES - 1);
	for (size_t i = first ? first - 1 : 0; i < end && i < first + RULE_PAGE_BYTES; i++) {
		struct frame_entry entry = entry_at(cache, i);
		cfi_read_function(cache->file, &entry, start, start + RULE_PAGE_BYTES, add_row,
				  &draft);
	}
	extend_draft(&draft, RULE_PAGE_BYTES, &(struct rule){ .kind = RULE_NO_TABLE });

	struct rule_page counts = { draft.row_count, draft.rule_count };
	struct rule_page *page = xcalloc(1, rule_page_size(&counts));
	*page = counts;
	memcpy(page->rows, draft.rows, draft.row_count * sizeof *draft.rows);
	memcpy(page->rows + draft.row_count, draft.rules, draft.rule_count * sizeof *draft.rules);
	return page;
}

const struct rule_page *rule_cache_page(struct rule_cache *cache, uint64_t elf_addr)
{
	uint64_t start = align_down(elf_addr, RULE_PAGE_BYTES);
	struct rule_page *page = address_map_find(&cache->pages, start);
	if (!page) {
		page = learn_page(cache, start);
		address_map_add(&cache->pages, start, page);
		ARRAY_PUSH(cache->in_order, (struct known_page){ start, page });
	}
	return page;
}

size_t rule_cache_page_count(const struct rule_cache *cache)
{
	return cache->in_order.count;
}

const struct rule_page *rule_cache_page_at(const struct rule_cache *cache, size_t index,
					   uint64_t *elf_addr)
{
	*elf_addr = cache->in_order.items[index].start;
	return cache->in_order.items[index].rules;
}

bool rule_cache_function_start(struct rule_cache *cache, uint64_t elf_addr, uint64_t *start)
{
	size_t count = count_up_to(cache, elf_addr);
	if (count == 0)
		return false;
	struct frame_entry entry = entry_at(cache, count - 1);
	if (elf_addr >= cfi_read_function_end(cache->file, &entry))
		return false;
	*start = entry.function;
	return true;
}
