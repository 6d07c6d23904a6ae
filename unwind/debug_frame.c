#include "unwind/debug_frame.h"

#include <libelf.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_SECTION = 256 << 20 };

/* How both a common part and a function's table start. */
struct head {
	uint32_t size, common_part;
};

static uint8_t *read_section(struct elf_image *file, size_t *size)
{
	Elf64_Shdr header;
	size_t index = elf_image_find_section(file, ".debug_frame", &header);
	Elf *elf = index && header.sh_size <= LARGEST_SECTION && elf_version(EV_CURRENT)
			   ? elf_begin(elf_image_fd(file), ELF_C_READ, NULL)
			   : NULL;
	Elf_Scn *section = elf_getscn(elf, index);
	const Elf64_Chdr *packed = elf64_getchdr(section);
	const Elf_Data *data =
		!packed || (packed->ch_size <= LARGEST_SECTION && elf_compress(section, 0, 0) > 0)
			? elf_getdata(section, NULL)
			: NULL;
	*size = data && data->d_buf ? data->d_size : 0;
	uint8_t *bytes = *size ? xmemdup(data->d_buf, *size) : NULL;
	elf_end(elf);
	return bytes;
}

/* Version 4 has two more bytes after its empty augmentation. Zeros at the end do nothing. */
static void rewrite_common_part(uint8_t *body, size_t size)
{
	enum { BEFORE = 2, ADDED = 2 };
	if (size < BEFORE + ADDED || body[0] != 4 || body[1])
		return;
	body[0] = 3;
	memmove(body + BEFORE, body + BEFORE + ADDED, size - BEFORE - ADDED);
	memset(body + size - ADDED, 0, ADDED);
}

static int compare_entries(const void *left, const void *right)
{
	const struct frame_entry *a = left, *b = right;
	return (a->function > b->function) - (a->function < b->function);
}

struct debug_frame debug_frame_read(struct elf_image *file)
{
	size_t size;
	struct debug_frame tables = { .bytes = read_section(file, &size) };
	struct head head;
	for (size_t at = 0; at + sizeof head <= size; at += sizeof head.size + head.size) {
		memcpy(&head, tables.bytes + at, sizeof head);
		if (head.size < sizeof head.common_part || head.size > size - at - sizeof head.size)
			break;
		uint8_t *body = tables.bytes + at + sizeof head;
		size_t body_size = head.size - sizeof head.common_part;
		struct frame_entry entry = { .table = at, .bytes = tables.bytes, .size = size };
		if (head.common_part == UINT32_MAX)
			rewrite_common_part(body, body_size);
		else if (body_size >= sizeof entry.function && head.common_part < at)
			memcpy(&entry.function, body, sizeof entry.function);
		head.common_part = head.common_part == UINT32_MAX
					   ? 0
					   : at + sizeof head.size - head.common_part;
		memcpy(tables.bytes + at, &head, sizeof head);
		if (entry.function &&
		    entry.function <= INT32_MAX) /* The linker has dropped those at 0. */
			ARRAY_PUSH(tables.entries, entry);
	}
	if (tables.entries.count)
		qsort(tables.entries.items, tables.entries.count, sizeof(struct frame_entry),
		      compare_entries);
	return tables;
}

void debug_frame_free(struct debug_frame *tables)
{
	free(tables->entries.items);
	free(tables->bytes);
}
