#include "common/elf/elf_image.h"

#include "common/cleanup.h"
#include "common/memory.h"
#include "common/platform_x86_64.h"
#include "common/protocol/module_identity.h"

#include <string.h>

enum { BLOCK_SIZE = 4096, BLOCK_COUNT = 16, MAX_SEGMENTS = 256, MAX_NOTES_SIZE = 4096 };

struct block {
	uint64_t offset;
	size_t size;
	uint8_t bytes[BLOCK_SIZE];
};

struct elf_image {
	int fd;
	size_t segment_count;
	Elf64_Phdr *segments;
	struct block *blocks[BLOCK_COUNT]; /* libunwind asks for one word at a time. */
};

bool elf_image_open(int fd, struct elf_image **out, struct error *err)
{
	Elf64_Ehdr header;
	if (pread(fd, &header, sizeof header, 0) != sizeof header ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
		return error_set(err, "it is not an ELF file");
	if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != ELF_MACHINE)
		return error_set(err, "it is not built for " MACHINE_NAME);
	size_t size = header.e_phnum * sizeof(Elf64_Phdr);
	AUTO_FREE Elf64_Phdr *segments = xcalloc(1, size);
	if (header.e_phentsize != sizeof *segments || header.e_phnum > MAX_SEGMENTS ||
	    pread(fd, segments, size, (off_t)header.e_phoff) != (ssize_t)size)
		return error_set(err, "its program headers are damaged");

	*out = xcalloc(1, sizeof **out);
	**out = (struct elf_image){ .fd = fd,
				    .segment_count = header.e_phnum,
				    .segments = TAKE(segments) };
	return true;
}

void elf_image_close(struct elf_image *file)
{
	if (!file)
		return;
	for (size_t i = 0; i < BLOCK_COUNT; i++)
		free(file->blocks[i]);
	free(file->segments);
	free(file);
}

static bool read_at(struct elf_image *file, uint64_t offset, void *out, size_t size)
{
	uint64_t start = align_down(offset, BLOCK_SIZE);
	if (offset - start + size > BLOCK_SIZE)
		return pread(file->fd, out, size, (off_t)offset) == (ssize_t)size;

	struct block **place = &file->blocks[start / BLOCK_SIZE % BLOCK_COUNT];
	if (!*place)
		*place = xcalloc(1, sizeof **place);
	struct block *block = *place;
	if (block->offset != start || block->size == 0) {
		ssize_t got = pread(file->fd, block->bytes, BLOCK_SIZE, (off_t)start);
		block->offset = start;
		block->size = MAX(got, 0);
	}
	if (offset - start + size > block->size)
		return false;
	memcpy(out, block->bytes + (offset - start), size);
	return true;
}

bool elf_image_read(struct elf_image *file, uint64_t elf_addr, void *out, size_t size)
{
	for (size_t i = 0; i < file->segment_count; i++) {
		const Elf64_Phdr *segment = &file->segments[i];
		uint64_t inside = elf_addr - segment->p_vaddr;
		if (segment->p_type == PT_LOAD && inside < segment->p_filesz &&
		    size <= segment->p_filesz - inside)
			return read_at(file, segment->p_offset + inside, out, size);
	}
	return false;
}

const Elf64_Phdr *elf_image_segment(const struct elf_image *file, size_t index)
{
	return index < file->segment_count ? &file->segments[index] : NULL;
}

int elf_image_fd(const struct elf_image *file)
{
	return file->fd;
}

size_t elf_image_find_section(struct elf_image *file, const char *name, Elf64_Shdr *out)
{
	Elf64_Ehdr header;
	Elf64_Shdr names;
	char found[32];
	size_t size = MIN(strlen(name) + 1, sizeof found);
	if (!read_at(file, 0, &header, sizeof header) ||
	    !read_at(file, header.e_shoff + header.e_shstrndx * sizeof names, &names, sizeof names))
		return 0;
	for (size_t i = 0; i < header.e_shnum; i++)
		if (read_at(file, header.e_shoff + i * sizeof *out, out, sizeof *out) &&
		    read_at(file, names.sh_offset + out->sh_name, found, size) &&
		    memcmp(found, name, size) == 0)
			return i;
	return 0;
}

static uint64_t dynamic_entry(struct elf_image *file, int64_t tag)
{
	Elf64_Dyn entry;
	for (const Elf64_Phdr *segment = file->segments;
	     segment < file->segments + file->segment_count; segment++)
		for (uint64_t at = 0;
		     segment->p_type == PT_DYNAMIC &&
		     at < MIN(segment->p_filesz, BLOCK_SIZE * BLOCK_COUNT) &&
		     elf_image_read(file, segment->p_vaddr + at, &entry, sizeof entry);
		     at += sizeof entry)
			if (entry.d_tag == tag)
				return entry.d_un.d_ptr;
	return 0;
}

/* As the loader does, through the GNU hash table: libelf would read all the symbols. */
bool elf_image_find_export(struct elf_image *file, const char *name, uint64_t *elf_addr)
{
	enum { LONGEST_CHAIN = 256, LONGEST_NAME = 64 };
	struct {
		uint32_t buckets, first_symbol, filter_words, filter_shift;
	} head;
	uint32_t hash = 5381, index, link = 0;
	for (const char *at = name; *at; at++)
		hash = hash * 33 + (uint8_t)*at;
	uint64_t table = dynamic_entry(file, DT_GNU_HASH);
	if (!table || !elf_image_read(file, table, &head, sizeof head) || !head.buckets)
		return false;
	uint64_t buckets = table + sizeof head + head.filter_words * sizeof(uint64_t),
		 chains = buckets + head.buckets * sizeof index;
	if (!elf_image_read(file, buckets + hash % head.buckets * sizeof index, &index,
			    sizeof index) ||
	    !index)
		return false;
	char found[LONGEST_NAME];
	size_t size = MIN(strlen(name) + 1, sizeof found);
	for (int i = 0; i < LONGEST_CHAIN && !(link & 1) &&
			elf_image_read(file, chains + (index - head.first_symbol) * sizeof link,
				       &link, sizeof link);
	     i++, index++) {
		Elf64_Sym symbol;
		if ((link | 1) == (hash | 1) &&
		    elf_image_read(file, dynamic_entry(file, DT_SYMTAB) + index * sizeof symbol,
				   &symbol, sizeof symbol) &&
		    symbol.st_shndx != SHN_UNDEF &&
		    elf_image_read(file, dynamic_entry(file, DT_STRTAB) + symbol.st_name, found,
				   size) &&
		    memcmp(found, name, size) == 0) {
			*elf_addr = symbol.st_value;
			return true;
		}
	}
	return false;
}

size_t elf_image_build_id(struct elf_image *file, uint8_t id[WIRE_MAX_BUILD_ID])
{
	size_t id_size = 0;
	for (size_t i = 0; i < file->segment_count && id_size == 0; i++) {
		const Elf64_Phdr *segment = &file->segments[i];
		uint8_t notes[MAX_NOTES_SIZE];
		size_t size = MIN(segment->p_filesz, sizeof notes);
		if (segment->p_type == PT_NOTE && read_at(file, segment->p_offset, notes, size))
			id_size = build_id_from_notes(notes, size, segment->p_align, id);
	}
	return id_size;
}
