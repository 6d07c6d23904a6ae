#include "unwind/eh_frame_index.h"

#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_FUNCTIONS = 1 << 24 };

/* .eh_frame_hdr, in the one encoding that linkers write. */
struct index_header {
	uint8_t encodings[4];
	int32_t tables;
	uint32_t count;
};

static void read_index(struct eh_frame_index *index, struct elf_image *file,
		       const Elf64_Phdr *segment)
{
	static const uint8_t usual_encodings[] = { 1, 0x1b, 0x03, 0x3b };
	struct index_header header;
	if (!elf_image_read(file, segment->p_vaddr, &header, sizeof header) ||
	    memcmp(header.encodings, usual_encodings, sizeof usual_encodings) != 0 ||
	    header.count > MIN(MAX_FUNCTIONS, segment->p_filesz / sizeof *index->entries))
		return;
	index->header = segment->p_vaddr;
	index->entries = xreallocarray(index->entries, header.count, sizeof *index->entries);
	bool whole = elf_image_read(file, index->header + sizeof header, index->entries,
				    header.count * sizeof *index->entries);
	index->entry_count = whole ? header.count : 0;
}

static int compare_entries(const void *a, const void *b)
{
	const struct index_entry *left = a, *right = b;
	return (left->function > right->function) - (left->function < right->function);
}

/* `gcc -static` leaves the index out. Assemblers give a function's start as four bytes that count
 * from their own place; where one did not, libunwind finds that the table is not that function's.
 */
static void make_index(struct eh_frame_index *index, struct elf_image *file)
{
	Elf64_Shdr section;
	if (!elf_image_find_section(file, ".eh_frame", &section))
		return;
	struct {
		uint32_t size, common_part; /* The second is 0 in a common part itself. */
		int32_t function;
	} head;
	ARRAY(struct index_entry) entries = { 0 };
	for (uint64_t at = 0;
	     at < MIN(section.sh_size, INT32_MAX) && entries.count < MAX_FUNCTIONS &&
	     elf_image_read(file, section.sh_addr + at, &head, sizeof head) && head.size;
	     at += sizeof head.size + head.size) {
		int64_t function =
			(int64_t)(at + offsetof(__typeof__(head), function)) + head.function;
		if (head.common_part && function <= INT32_MAX)
			ARRAY_PUSH(entries, (struct index_entry){ (int32_t)function, (int32_t)at });
	}
	if (entries.count)
		qsort(entries.items, entries.count, sizeof *entries.items, compare_entries);
	free(index->entries);
	index->header = section.sh_addr;
	index->entries = entries.items;
	index->entry_count = entries.count;
}

struct eh_frame_index eh_frame_index_read(struct elf_image *file)
{
	struct eh_frame_index index = { 0 };
	const Elf64_Phdr *segment;
	for (size_t i = 0; (segment = elf_image_segment(file, i)); i++)
		if (segment->p_type == PT_GNU_EH_FRAME)
			read_index(&index, file, segment);
	if (index.entry_count == 0)
		make_index(&index, file);
	return index;
}
