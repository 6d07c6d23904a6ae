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

struct rulebook {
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

static void read_index(struct rulebook *book, const Elf64_Phdr *segment)
{
	static const uint8_t usual_encodings[] = { 1, 0x1b, 0x03, 0x3b };
	struct index_header header;
	if (!elf_image_read(book->file, segment->p_vaddr, &header, sizeof header) ||
	    memcmp(header.encodings, usual_encodings, sizeof usual_encodings) != 0 ||
	    header.count > MIN(MAX_FUNCTIONS, segment->p_filesz / sizeof *book->entries))
		return;
	book->header = segment->p_vaddr;
	book->entries = xreallocarray(book->entries, header.count, sizeof *book->entries);
	bool whole = elf_image_read(book->file, book->header + sizeof header, book->entries,
				    header.count * sizeof *book->entries);
	book->entry_count = whole ? header.count : 0;
}

static int compare_entries(const void *a, const void *b)
{
	const struct index_entry *left = a, *right = b;
	return (left->function > right->function) - (left->function < right->function);
}

/* `gcc -static` leaves the index out. Assemblers give a function's start as four bytes that count
 * from their own place; where one did not, libunwind finds that the table is not that function's.
 */
static void make_index(struct rulebook *book)
{
	Elf64_Shdr section;
	if (!elf_image_find_section(book->file, ".eh_frame", &section))
		return;
	struct {
		uint32_t size, common_part; /* The second is 0 in a common part itself. */
		int32_t function;
	} head;
	ARRAY(struct index_entry) entries = { 0 };
	for (uint64_t at = 0;
	     at < MIN(section.sh_size, INT32_MAX) && entries.count < MAX_FUNCTIONS &&
	     elf_image_read(book->file, section.sh_addr + at, &head, sizeof head) && head.size;
	     at += sizeof head.size + head.size) {
		int64_t function =
			(int64_t)(at + offsetof(__typeof__(head), function)) + head.function;
		if (head.common_part && function <= INT32_MAX)
			ARRAY_PUSH(entries, (struct index_entry){ (int32_t)function, (int32_t)at });
	}
	if (entries.count)
		qsort(entries.items, entries.count, sizeof *entries.items, compare_entries);
	free(book->entries);
	book->header = section.sh_addr;
	book->entries = entries.items;
	book->entry_count = entries.count;
}

struct rulebook *rulebook_create(struct elf_image *file)
{
	struct rulebook *book = xcalloc(1, sizeof *book);
	book->file = file;
	const Elf64_Phdr *segment;
	for (size_t i = 0; file && (segment = elf_image_segment(file, i)); i++)
		if (segment->p_type == PT_GNU_EH_FRAME)
			read_index(book, segment);
	if (file && book->entry_count == 0)
		make_index(book);
	return book;
}

void rulebook_free(struct rulebook *book)
{
	if (!book)
		return;
	address_map_free(&book->pages, free);
	free(book->in_order.items);
	free(book->entries);
	free(book);
}

static struct frame_entry entry_at(const struct rulebook *book, size_t index)
{
	return (struct frame_entry){
		.base = book->header,
		.table = book->header + book->entries[index].table,
		.function = book->header + book->entries[index].function,
	};
}

/* How many functions start at or before `elf_addr`. */
static size_t count_up_to(const struct rulebook *book, uint64_t elf_addr)
{
	size_t low = 0, high = book->entry_count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (entry_at(book, middle).function <= elf_addr)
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

static struct rule_page *learn_page(struct rulebook *book, uint64_t start)
{
	struct page_draft draft;
	draft.start = start;
	draft.covered = draft.row_count = draft.rule_count = 0;
	size_t first = count_up_to(book, start),
	       end = count_up_to(book, start + RULE_PAGE_BYTES - 1);
	for (size_t i = first ? first - 1 : 0; i < end && i < first + RULE_PAGE_BYTES; i++) {
		struct frame_entry entry = entry_at(book, i);
		probe_function(book->file, &entry, start, start + RULE_PAGE_BYTES, add_row, &draft);
	}
	extend_draft(&draft, RULE_PAGE_BYTES, &(struct rule){ .kind = RULE_NO_TABLE });

	struct rule_page counts = { draft.row_count, draft.rule_count };
	struct rule_page *page = xcalloc(1, rule_page_size(&counts));
	*page = counts;
	memcpy(page->rows, draft.rows, draft.row_count * sizeof *draft.rows);
	memcpy(page->rows + draft.row_count, draft.rules, draft.rule_count * sizeof *draft.rules);
	return page;
}

const struct rule_page *rulebook_page(struct rulebook *book, uint64_t elf_addr)
{
	uint64_t start = align_down(elf_addr, RULE_PAGE_BYTES);
	struct rule_page *page = address_map_find(&book->pages, start);
	if (!page) {
		page = learn_page(book, start);
		address_map_add(&book->pages, start, page);
		ARRAY_PUSH(book->in_order, (struct known_page){ start, page });
	}
	return page;
}

size_t rulebook_page_count(const struct rulebook *book)
{
	return book->in_order.count;
}

const struct rule_page *rulebook_page_at(const struct rulebook *book, size_t index,
					 uint64_t *elf_addr)
{
	*elf_addr = book->in_order.items[index].start;
	return book->in_order.items[index].rules;
}

bool rulebook_function_start(struct rulebook *book, uint64_t elf_addr, uint64_t *start)
{
	size_t count = count_up_to(book, elf_addr);
	if (count == 0)
		return false;
	struct frame_entry entry = entry_at(book, count - 1);
	if (elf_addr >= probe_function_end(book->file, &entry))
		return false;
	*start = entry.function;
	return true;
}
