#include "common/elf/elf_dynamic.h"

#include <limits.h>
#include <stdlib.h>

enum { MAX_ENTRIES = 4096, MAX_STRING_SIZE = 16 * PATH_MAX };

static const Elf64_Phdr *find_segment(const struct elf_image *file, uint32_t type)
{
	const Elf64_Phdr *segment;
	for (size_t i = 0; (segment = elf_image_segment(file, i)) && segment->p_type != type; i++)
		continue;
	return segment;
}

static char *read_string(struct elf_image *file, uint64_t elf_addr)
{
	ARRAY(char) text = { 0 };
	for (char next; text.count < MAX_STRING_SIZE &&
			elf_image_read(file, elf_addr + text.count, &next, 1) && next;)
		ARRAY_PUSH(text, next);
	ARRAY_PUSH(text, '\0');
	return text.items;
}

static bool read_entry(struct elf_image *file, const Elf64_Phdr *segment, size_t index,
		       Elf64_Dyn *entry)
{
	return index < MIN(segment->p_filesz / sizeof *entry, MAX_ENTRIES) &&
	       elf_image_read(file, segment->p_vaddr + index * sizeof *entry, entry,
			      sizeof *entry) &&
	       entry->d_tag != DT_NULL;
}

/* 0 if there is no such entry. */
static uint64_t value_of(struct elf_image *file, const Elf64_Phdr *segment, int64_t tag)
{
	Elf64_Dyn entry;
	for (size_t i = 0; read_entry(file, segment, i, &entry); i++)
		if (entry.d_tag == tag)
			return entry.d_un.d_val;
	return 0;
}

static char *string_of(struct elf_image *file, const Elf64_Phdr *segment, int64_t tag)
{
	uint64_t offset = value_of(file, segment, tag);
	return offset ? read_string(file, value_of(file, segment, DT_STRTAB) + offset) : NULL;
}

struct dynamic_info dynamic_info_read(struct elf_image *file)
{
	const Elf64_Phdr *interpreter = find_segment(file, PT_INTERP),
			 *segment = find_segment(file, PT_DYNAMIC);
	if (!segment)
		return (struct dynamic_info){ .is_static = !interpreter };
	uint64_t flags = value_of(file, segment, DT_FLAGS_1),
		 strings = value_of(file, segment, DT_STRTAB);
	struct dynamic_info info = {
		.interpreter = interpreter ? read_string(file, interpreter->p_vaddr) : NULL,
		.soname = string_of(file, segment, DT_SONAME),
		.rpath = string_of(file, segment, DT_RPATH),
		.runpath = string_of(file, segment, DT_RUNPATH),
		.is_static = !interpreter && flags & DF_1_PIE,
		.skips_default_paths = flags & DF_1_NODEFLIB,
	};
	Elf64_Dyn entry;
	for (size_t i = 0; read_entry(file, segment, i, &entry); i++)
		if (entry.d_tag == DT_NEEDED)
			ARRAY_PUSH(info.needed, read_string(file, strings + entry.d_un.d_val));
	return info;
}

void dynamic_info_free(struct dynamic_info *info)
{
	free(info->interpreter);
	free(info->soname);
	free(info->rpath);
	free(info->runpath);
	ARRAY_FOREACH(name, info->needed)
		free(*name);
	free(info->needed.items);
}
