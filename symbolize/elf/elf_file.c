#include "symbolize/elf/elf_file.h"
#include "common/cleanup.h"
#include "common/clock.h"
#include "common/os/root.h"

#include <libdeflate.h>
#include <stdio.h>
#include <string.h>

char *build_id_as_hex(struct elf_bytes id)
{
	char *hex = xcalloc(id.size + 1, 2);
	for (size_t i = 0; i < id.size; i++)
		snprintf(hex + 2 * i, 3, "%02x", id.data[i]);
	return hex;
}

bool elf_file_holds(const struct elf_file *file, uint64_t offset, uint64_t size)
{
	return offset <= file->size && size <= file->size - offset;
}

static struct elf_bytes build_id_in(Elf_Data *notes)
{
	GElf_Nhdr note;
	size_t next = 0, name_at, id_at;
	while (notes && (next = gelf_getnote(notes, next, &note, &name_at, &id_at))) {
		const uint8_t *base = notes->d_buf;
		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
		    !memcmp(base + name_at, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU))
			return (struct elf_bytes){ base + id_at, note.n_descsz };
	}
	return (struct elf_bytes){ 0 };
}

/* The section comes first: a detached debug file may keep the segments' old offsets. */
static struct elf_bytes find_build_id(const struct elf_file *file)
{
	struct elf_bytes id =
		build_id_in(elf_getdata(elf_file_section(file, ".note.gnu.build-id"), NULL));
	for (const GElf_Phdr *segment = file->segments; segment->p_type != PT_NULL; segment++) {
		if (id.size || segment->p_type != PT_NOTE ||
		    !elf_file_holds(file, segment->p_offset, segment->p_filesz))
			continue;
		id = build_id_in(
			elf_getdata_rawchunk(file->elf, segment->p_offset, segment->p_filesz,
					     segment->p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR));
	}
	return id;
}

struct elf_file *elf_file_adopt(int fd, const char *path, struct error *err)
{
	struct elf_file *file = xcalloc(1, sizeof *file);
	file->fd = fd;
	file->path = xstrdup(path);
	file->root = OWN_ROOT;
	elf_version(EV_CURRENT);
	if (fstat(fd, &file->status) == 0 && S_ISREG(file->status.st_mode)) {
		file->size = file->status.st_size;
		file->elf = elf_begin(fd, ELF_C_READ, NULL);
	}
	if (!file->elf || !gelf_getehdr(file->elf, &file->header)) {
		error_set(err, "%s is not a readable ELF file", path);
		elf_file_close(file);
		return NULL;
	}
	GElf_Phdr segment, *next = xcalloc(file->header.e_phnum + 1, sizeof segment);
	file->segments = next;
	for (int i = 0; i < file->header.e_phnum && gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type != PT_NULL)
			*next++ = segment;
	file->build_id = find_build_id(file);
	return file;
}

void elf_file_close(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	close_fd(&file->fd);
	free(file->segments);
	free(file->path);
	free(file);
}

/* An image of the loaded segments ends with the last of them, or with its page. */
static bool is_loaded_image(const struct elf_file *file)
{
	uint64_t end = 0;
	for (const GElf_Phdr *segment = file->segments; segment->p_type != PT_NULL; segment++)
		if (segment->p_type == PT_LOAD)
			end = MAX(end, segment->p_offset + segment->p_filesz);
	return file->size == end || file->size == align_up(end, getpagesize()) ||
	       (!file->header.e_shoff && end && file->size > end);
}

bool elf_file_is_whole(const struct elf_file *file)
{
	Elf_Scn *section = elf_nextscn(file->elf, NULL);
	if (!section)
		return is_loaded_image(file);
	for (; section; section = elf_nextscn(file->elf, section)) {
		GElf_Shdr header;
		if (!*elf_file_section_name(file, section, &header) ||
		    (header.sh_type != SHT_NOBITS &&
		     !elf_file_holds(file, header.sh_offset, header.sh_size)))
			return false;
	}
	return true;
}

bool elf_file_is_code(const struct elf_file *file, uint64_t elf_addr)
{
	for (const GElf_Phdr *segment = file->segments; segment->p_type != PT_NULL; segment++)
		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) &&
		    elf_addr - segment->p_vaddr < segment->p_memsz)
			return true;
	return false;
}

uint64_t elf_file_next_segment_edge(const struct elf_file *file, uint64_t elf_addr)
{
	uint64_t next = UINT64_MAX;
	for (const GElf_Phdr *segment = file->segments; segment->p_type != PT_NULL; segment++) {
		uint64_t edge =
			segment->p_vaddr + (segment->p_vaddr > elf_addr ? 0 : segment->p_memsz);
		if (segment->p_type == PT_LOAD && edge > elf_addr)
			next = MIN(next, edge);
	}
	return next;
}

uint32_t elf_file_crc(const struct elf_file *file)
{
	uint8_t block[64 * 1024];
	uint32_t crc = 0;
	ssize_t got;
	for (off_t at = 0; (got = pread(file->fd, block, sizeof block, at)) > 0; at += got)
		crc = libdeflate_crc32(crc, block, got);
	return crc;
}

bool elf_file_has_changed(const struct elf_file *file)
{
	struct stat now;
	return fstat(file->fd, &now) < 0 || now.st_size != file->status.st_size ||
	       timespec_ns(now.st_mtim) != timespec_ns(file->status.st_mtim);
}

const char *elf_file_section_name(const struct elf_file *file, Elf_Scn *section, GElf_Shdr *header)
{
	*header = (GElf_Shdr){ 0 };
	size_t names;
	if (!gelf_getshdr(section, header) || elf_getshdrstrndx(file->elf, &names) < 0)
		return "";
	return elf_strptr(file->elf, names, header->sh_name) ?: "";
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		GElf_Shdr header;
		if (!strcmp(elf_file_section_name(file, section, &header), name) &&
		    header.sh_type != SHT_NOBITS)
			return section;
	}
	return NULL;
}

struct elf_bytes elf_file_section_bytes(const struct elf_file *file, const char *name)
{
	Elf_Data *data = elf_getdata(elf_file_section(file, name), NULL);
	return data && data->d_buf ? (struct elf_bytes){ data->d_buf, data->d_size }
				   : (struct elf_bytes){ 0 };
}

const GElf_Phdr *elf_file_segment(const struct elf_file *file, uint32_t type)
{
	for (const GElf_Phdr *segment = file->segments; segment->p_type != PT_NULL; segment++)
		if (segment->p_type == type)
			return segment;
	return NULL;
}

static const GElf_Phdr *segment_loading(const struct elf_file *file, uint64_t elf_addr)
{
	for (const GElf_Phdr *segment = file->segments; segment->p_type != PT_NULL; segment++)
		if (segment->p_type == PT_LOAD && elf_addr - segment->p_vaddr < segment->p_filesz)
			return segment;
	return NULL;
}

uint64_t elf_file_loaded_size(const struct elf_file *file, uint64_t elf_addr)
{
	const GElf_Phdr *segment = segment_loading(file, elf_addr);
	return segment ? segment->p_filesz - (elf_addr - segment->p_vaddr) : 0;
}

Elf_Data *elf_file_loaded(const struct elf_file *file, uint64_t elf_addr, uint64_t count,
			  Elf_Type type)
{
	const GElf_Phdr *segment = segment_loading(file, elf_addr);
	if (!segment || !count || count > file->size)
		return NULL;
	uint64_t offset = segment->p_offset + (elf_addr - segment->p_vaddr);
	uint64_t size = gelf_fsize(file->elf, type, count, EV_CURRENT);
	if (size > elf_file_loaded_size(file, elf_addr) || !elf_file_holds(file, offset, size))
		return NULL;
	return elf_getdata_rawchunk(file->elf, offset, size, type);
}

const char *string_in_table(const Elf_Data *strings, uint64_t offset)
{
	if (!strings || !strings->d_buf || offset >= strings->d_size)
		return NULL;
	const char *string = (const char *)strings->d_buf + offset;
	return memchr(string, '\0', strings->d_size - offset) ? string : NULL;
}
