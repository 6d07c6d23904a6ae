#include "unwind/rule_file.h"

#include "common/memory.h"
#include "unwind/registers.h"

#include <libdeflate.h>
#include <string.h>

enum { VERSION = 2 }; /* Of this layout, and of what the rules mean. */

/* The pages follow, one after the other. */
struct header {
	uint32_t version, checksum; /* The second is of the pages. */
	uint64_t start, end;
};

static uint32_t checksum_of(struct bytes file)
{
	return libdeflate_crc32(0, file.data + sizeof(struct header),
				file.size - sizeof(struct header));
}

struct bytes rule_file_build(struct rule_cache *cache, uint64_t start, uint64_t end)
{
	const uint64_t first = align_down(start, RULE_PAGE_BYTES);
	struct bytes file = { NULL, sizeof(struct header) };
	for (uint64_t address = first; address < end; address += RULE_PAGE_BYTES)
		file.size += rule_page_size(rule_cache_page(cache, address));
	file.data = xcalloc(file.size, 1);
	uint8_t *at = file.data + sizeof(struct header);
	for (uint64_t address = first; address < end; address += RULE_PAGE_BYTES) {
		const struct rule_page *page = rule_cache_page(cache, address);
		at = mempcpy(at, page, rule_page_size(page));
	}
	*(struct header *)file.data = (struct header){ VERSION, checksum_of(file), start, end };
	return file;
}

static bool is_safe(const struct rule_page *page)
{
	const struct rule *rules = (const void *)(page->rows + page->row_count);
	bool is_safe = page->row_count > 0;
	for (size_t i = 0; i < page->row_count; i++)
		is_safe &= page->rows[i].rule < page->rule_count;
	for (const struct rule *rule = rules; rule < rules + page->rule_count; rule++)
		is_safe &= rule->kind <= RULE_UNSUPPORTED && rule->base < REGISTER_COUNT &&
			   (rule->kind != RULE_IN_REGISTER || rule->extra < REGISTER_COUNT);
	return is_safe;
}

bool rule_file_is_valid(struct bytes file, uint64_t start, uint64_t end)
{
	const struct header *header = (const void *)file.data;
	if (file.size < sizeof *header || header->version != VERSION || header->start != start ||
	    header->end != end || header->checksum != checksum_of(file))
		return false;
	size_t at = sizeof *header;
	for (uint64_t address = align_down(start, RULE_PAGE_BYTES); address < end;
	     address += RULE_PAGE_BYTES) {
		const struct rule_page *page = (const void *)(file.data + at);
		if (file.size - at < sizeof *page || file.size - at < rule_page_size(page) ||
		    !is_safe(page))
			return false;
		at += rule_page_size(page);
	}
	return at == file.size;
}

void rule_file_add_to(struct bytes file, struct rule_table *table, uint64_t identity)
{
	const struct header *header = (const void *)file.data;
	uint64_t address = align_down(header->start, RULE_PAGE_BYTES);
	for (size_t at = sizeof *header; at < file.size; address += RULE_PAGE_BYTES) {
		const struct rule_page *page = (const void *)(file.data + at);
		rule_table_add(table, identity, address, page);
		at += rule_page_size(page);
	}
}
