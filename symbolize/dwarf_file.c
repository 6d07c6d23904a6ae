#include "symbolize/dwarf_file.h"
#include "common/cleanup.h"
#include "symbolize/problem.h"

#include <endian.h>
#include <errno.h>
#include <libdeflate.h>
#include <string.h>
#include <sys/mman.h>
#include <zstd.h>

enum {
	COMPRESSION_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which elf.h has from glibc 2.37. */
	MAX_RATIO = 1032,     /* The most that deflate can reach; beyond it a size is damaged. */
	PADDING = 16,	      /* Zeros that end an unfinished last string or number for libdw. */
	HUGE_PAGE = 2 << 20,
};

struct buffer {
	uint8_t *data;
	size_t size;
};

static bool is_needed(const char *name)
{
	static const char *const needed[] = { "info",	     "abbrev",	 "line",
					      "str",	     "line_str", "addr",
					      "str_offsets", "ranges",	 "rnglists" };
	const char *kind = strchr(name, '_') + 1;
	for (size_t i = 0; i < COUNT_OF(needed); i++)
		if (!strcmp(kind, needed[i]))
			return true;
	return false;
}

/* Sizes come from the file, so failing to get the memory must not end the process. Huge pages
 * spare a large section thousands of faults. */
static struct buffer allocate(uint64_t size)
{
	bool is_large = size >= HUGE_PAGE / 2;
	size_t alignment = is_large ? HUGE_PAGE : PADDING;
	size_t room = align_up(size + PADDING, alignment);
	uint8_t *data = aligned_alloc(alignment, room);
	if (data && is_large)
		madvise(data, room, MADV_HUGEPAGE);
	if (data)
		memset(data + size, 0, PADDING);
	return (struct buffer){ data, size };
}

static struct buffer read_section(const struct elf_file *file, const GElf_Shdr *header)
{
	if (!elf_file_holds(file, header->sh_offset, header->sh_size))
		return (struct buffer){ 0 };
	struct buffer buffer = allocate(header->sh_size);
	for (size_t done = 0; buffer.data && done < buffer.size;) {
		ssize_t got =
			TEMP_FAILURE_RETRY(pread(file->fd, buffer.data + done, buffer.size - done,
						 header->sh_offset + done));
		if (got <= 0)
			free(TAKE(buffer.data));
		done += got;
	}
	return buffer;
}

static bool inflate_into(struct buffer out, struct elf_bytes in)
{
	struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
	bool done =
		decompressor && libdeflate_zlib_decompress(decompressor, in.data, in.size, out.data,
							   out.size, NULL) == LIBDEFLATE_SUCCESS;
	libdeflate_free_decompressor(decompressor);
	return done;
}

static struct buffer unpack(uint32_t method, struct elf_bytes in, uint64_t size)
{
	if (size / MAX_RATIO > in.size)
		return (struct buffer){ 0 };
	struct buffer out = allocate(size);
	if (out.data && !(method == ELFCOMPRESS_ZLIB && inflate_into(out, in)) &&
	    !(method == COMPRESSION_ZSTD &&
	      ZSTD_decompress(out.data, size, in.data, in.size) == size))
		free(TAKE(out.data));
	return out;
}

static struct buffer load_compressed(const struct elf_file *file, const GElf_Shdr *header)
{
	struct buffer packed = read_section(file, header);
	size_t skipped = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
	struct buffer out = { 0 };
	if (packed.data && packed.size > skipped) {
		const Elf64_Chdr *wide = (void *)packed.data;
		const Elf32_Chdr *narrow = (void *)packed.data;
		out = unpack(narrow->ch_type,
			     (struct elf_bytes){ packed.data + skipped, packed.size - skipped },
			     skipped == sizeof *wide ? wide->ch_size : narrow->ch_size);
	}
	free(packed.data);
	return out;
}

/* The older form, .zdebug_*: "ZLIB", then the size with its high byte first. */
static struct buffer load_gnu_compressed(const struct elf_file *file, const GElf_Shdr *header)
{
	enum { SIZE_AT = 4, STREAM_AT = 12 };
	struct buffer packed = read_section(file, header);
	if (!packed.data || packed.size < STREAM_AT || memcmp(packed.data, "ZLIB", SIZE_AT) != 0)
		return packed;
	uint64_t size;
	memcpy(&size, packed.data + SIZE_AT, sizeof size);
	struct buffer out =
		unpack(ELFCOMPRESS_ZLIB,
		       (struct elf_bytes){ packed.data + STREAM_AT, packed.size - STREAM_AT },
		       be64toh(size));
	free(packed.data);
	return out;
}

/* Changes libelf's copy of the section, not the file. With no size, libelf reads nothing. */
static bool replace_contents(Elf_Scn *section, GElf_Shdr header, struct buffer contents)
{
	header.sh_flags = 0;
	header.sh_size = 0;
	header.sh_type = contents.data ? SHT_PROGBITS : SHT_NOBITS;
	Elf_Data *data = gelf_update_shdr(section, &header) ? elf_getdata(section, NULL) : NULL;
	if (!data)
		return false;
	data->d_buf = contents.data;
	data->d_size = contents.size;
	return true;
}

static bool prepare_section(struct dwarf_file *opened, const struct elf_file *file,
			    Elf_Scn *section, struct error *problem)
{
	GElf_Shdr header;
	const char *name = elf_file_section_name(file, section, &header);
	bool is_gnu_compressed = !strncmp(name, ".zdebug_", 8);
	/* libdw would follow this link without checking what it finds. */
	if (!strcmp(name, ".gnu_debugaltlink"))
		return replace_contents(section, header, (struct buffer){ 0 });
	if ((!is_gnu_compressed && strncmp(name, ".debug_", 7) != 0) ||
	    header.sh_type == SHT_NOBITS)
		return true;
	if (!is_needed(name))
		return replace_contents(section, header, (struct buffer){ 0 });

	struct buffer contents = header.sh_flags & SHF_COMPRESSED ? load_compressed(file, &header)
				 : is_gnu_compressed ? load_gnu_compressed(file, &header)
						     : read_section(file, &header);
	if (!contents.data) {
		NOTE_PROBLEM(problem, "section %s of %s is damaged", name, file->path);
		return false;
	}
	ARRAY_PUSH(opened->sections, contents.data);
	return replace_contents(section, header, contents);
}

bool dwarf_file_is_in(const struct elf_file *file)
{
	return elf_file_section(file, ".debug_info") || elf_file_section(file, ".zdebug_info");
}

void dwarf_file_open(struct dwarf_file *opened, struct elf_file *file, struct error *problem)
{
	bool prepared = true;
	for (Elf_Scn *section = NULL; prepared && (section = elf_nextscn(file->elf, section));)
		prepared = prepare_section(opened, file, section, problem);
	if (prepared)
		opened->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	if (!opened->dwarf)
		NOTE_PROBLEM(problem, "cannot read the debug information of %s: %s", file->path,
			     dwarf_errmsg(-1));
}

void dwarf_file_close(struct dwarf_file *opened)
{
	dwarf_end(opened->dwarf);
	ARRAY_FOREACH(section, opened->sections)
		free(*section);
	free(opened->sections.items);
}
