#include "unwind/rule_cache.h"

#include "common/address_map.h"
#include "common/memory.h"
#include "unwind/cfi.h"
#include "unwind/debug_frame.h"
#include "unwind/eh_frame_index.h"
#include "unwind/go_rules.h"
#include "unwind/infer.h"

#include <stdlib.h>
#include <string.h>

struct known_page {
	uint64_t start;
	const struct rule_page *rules;
};

struct rule_cache {
	struct elf_image *file;
	struct eh_frame_index index;
	bool has_other_tables; /* The next two have been sought. */
	struct go_table *go;
	struct debug_frame debug_frame;
	struct address_map pages;
	ARRAY(struct known_page) in_order;
};

/* In the order in which they are asked. Each is asked only of what the earlier ones leave open. */
enum source { SOURCE_EH_FRAME, SOURCE_GO, SOURCE_DEBUG_FRAME, SOURCE_INSTRUCTIONS };

struct page_draft {
	uint64_t start;
	uint32_t covered; /* Offset up to which the rows reach. */
	uint16_t row_count, rule_count;
	struct rule_row rows[RULE_PAGE_BYTES];
	struct rule rules[RULE_PAGE_BYTES];
};

struct rule_cache *rule_cache_create(struct elf_image *file)
{
	struct rule_cache *cache = xcalloc(1, sizeof *cache);
	cache->file = file;
	if (file)
		cache->index = eh_frame_index_read(file);
	return cache;
}

void rule_cache_free(struct rule_cache *cache)
{
	if (!cache)
		return;
	address_map_free(&cache->pages, free);
	free(cache->in_order.items);
	free(cache->index.entries);
	go_table_close(cache->go);
	debug_frame_free(&cache->debug_frame);
	free(cache);
}

static void seek_other_tables(struct rule_cache *cache)
{
	if (cache->has_other_tables || !cache->file)
		return;
	cache->has_other_tables = true;
	cache->go = go_table_open(cache->file);
	if (!cache->go)
		cache->debug_frame = debug_frame_read(cache->file);
}

static size_t entry_count(const struct rule_cache *cache, enum source source)
{
	return source == SOURCE_EH_FRAME ? cache->index.entry_count
					 : cache->debug_frame.entries.count;
}

static struct frame_entry entry_at(const struct rule_cache *cache, enum source source, size_t index)
{
	if (source == SOURCE_DEBUG_FRAME)
		return cache->debug_frame.entries.items[index];
	return (struct frame_entry){
		.base = cache->index.header,
		.table = cache->index.header + cache->index.entries[index].table,
		.function = cache->index.header + cache->index.entries[index].function,
	};
}

/* How many functions start at or before `elf_addr`. */
static size_t count_up_to(const struct rule_cache *cache, enum source source, uint64_t elf_addr)
{
	size_t low = 0, high = entry_count(cache, source);
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (entry_at(cache, source, middle).function <= elf_addr)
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

/* Narrows `around`, which holds `open`, to what that source has no table for. */
static void narrow(struct rule_cache *cache, enum source source, struct code_span open,
		   struct code_span *around)
{
	size_t before = count_up_to(cache, source, open.start),
	       after = count_up_to(cache, source, open.end - 1);
	if (before && open.start % RULE_PAGE_BYTES) {
		around->start = open.start;
	} else if (before) {
		struct frame_entry entry = entry_at(cache, source, before - 1);
		around->start = MAX(around->start,
				    MIN(cfi_read_function_end(cache->file, &entry), open.start));
	}
	if (after < entry_count(cache, source))
		around->end =
			MIN(around->end, MAX(entry_at(cache, source, after).function, open.end));
}

/* One source's rows for a stretch of a page. */
struct filling {
	struct rule_cache *cache;
	struct page_draft *draft;
	enum source source;
	struct code_span open; /* What is left of the stretch. */
};

static void fill(struct rule_cache *cache, struct page_draft *draft, enum source source,
		 struct code_span open);

// NOLINTBEGIN(misc-no-recursion): each source leaves its gaps to the next, of which there are few.
static void add_row(void *context, uint64_t start, uint64_t end, const struct rule *rule)
{
	struct filling *filling = context;
	struct page_draft *draft = filling->draft;
	start = MIN(start, filling->open.end);
	end = MIN(end, filling->open.end);
	if (start > filling->open.start && filling->source != SOURCE_INSTRUCTIONS)
		fill(filling->cache, draft, filling->source + 1,
		     (struct code_span){ filling->open.start, start });
	extend_draft(draft, offset_in_page(draft, start), &(struct rule){ .kind = RULE_NO_TABLE });
	extend_draft(draft, offset_in_page(draft, end), rule);
	filling->open.start = MAX(filling->open.start, MAX(start, end));
}

static void fill_from_tables(struct filling *filling)
{
	struct code_span open = filling->open;
	size_t first = count_up_to(filling->cache, filling->source, open.start),
	       end = count_up_to(filling->cache, filling->source, open.end - 1);
	for (size_t i = first ? first - 1 : 0; i < end && i < first + RULE_PAGE_BYTES; i++) {
		struct frame_entry entry = entry_at(filling->cache, filling->source, i);
		cfi_read_function(filling->cache->file, &entry, open.start, open.end, add_row,
				  filling);
	}
}

static void fill_from_go(struct filling *filling)
{
	const struct go_table *table = filling->cache->go;
	for (uint64_t at = filling->open.start; table && at < filling->open.end;) {
		struct go_function function;
		bool is_found = go_table_find(table, at, &function);
		if (is_found)
			go_rules_read(table, &function, add_row, filling);
		at = is_found ? function.end : function.start > at ? function.start : UINT64_MAX;
	}
}

static void fill_from_instructions(struct filling *filling)
{
	struct rule_cache *cache = filling->cache;
	const Elf64_Phdr *segment;
	for (size_t i = 0; cache->file && (segment = elf_image_segment(cache->file, i)); i++) {
		struct code_span around = { segment->p_vaddr,
					    segment->p_vaddr + segment->p_filesz },
				 open = { MAX(filling->open.start, around.start),
					  MIN(filling->open.end, around.end) };
		struct go_function unused; /* What Go leaves open in a function is padding. */
		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) ||
		    open.start >= open.end ||
		    (cache->go && go_table_find(cache->go, open.start, &unused)))
			continue;
		narrow(cache, SOURCE_EH_FRAME, open, &around);
		narrow(cache, SOURCE_DEBUG_FRAME, open, &around);
		infer_rules(cache->file, around, open, add_row, filling);
	}
}

static void fill(struct rule_cache *cache, struct page_draft *draft, enum source source,
		 struct code_span open)
{
	struct filling filling = { cache, draft, source, open };
	if (source == SOURCE_GO) {
		seek_other_tables(cache);
		fill_from_go(&filling);
	} else if (source == SOURCE_INSTRUCTIONS) {
		fill_from_instructions(&filling);
	} else {
		fill_from_tables(&filling);
	}
	add_row(&filling, open.end, open.end, &(struct rule){ .kind = RULE_NO_TABLE });
}
// NOLINTEND(misc-no-recursion)

static struct rule_page *learn_page(struct rule_cache *cache, uint64_t start)
{
	struct page_draft draft;
	draft.start = start;
	draft.covered = draft.row_count = draft.rule_count = 0;
	if (start + RULE_PAGE_BYTES > start)
		fill(cache, &draft, SOURCE_EH_FRAME,
		     (struct code_span){ start, start + RULE_PAGE_BYTES });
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

static bool find_start(struct rule_cache *cache, enum source source, uint64_t elf_addr,
		       uint64_t *start)
{
	size_t count = count_up_to(cache, source, elf_addr);
	if (count == 0)
		return false;
	struct frame_entry entry = entry_at(cache, source, count - 1);
	if (elf_addr >= cfi_read_function_end(cache->file, &entry))
		return false;
	*start = entry.function;
	return true;
}

bool rule_cache_function_start(struct rule_cache *cache, uint64_t elf_addr, uint64_t *start)
{
	if (find_start(cache, SOURCE_EH_FRAME, elf_addr, start))
		return true;
	seek_other_tables(cache);
	struct go_function function;
	if (!cache->go || !go_table_find(cache->go, elf_addr, &function))
		return find_start(cache, SOURCE_DEBUG_FRAME, elf_addr, start);
	*start = function.start;
	return true;
}
