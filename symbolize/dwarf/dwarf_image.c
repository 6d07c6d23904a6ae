#include "symbolize/dwarf/dwarf_image.h"
#include "common/cleanup.h"
#include "common/text.h"

#include <endian.h>
#include <errno.h>
#include <libdeflate.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <zstd.h>

enum {
	NOT_COMPRESSED = 0,
	COMPRESSION_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which elf.h has from glibc 2.37. */
	MAX_RATIO = 1032,     /* The most that deflate can reach; beyond it a size is damaged. */
	PADDING = 16,	      /* Zeros that end an unfinished last string or number for libdw. */
	HUGE_PAGE = 2 << 20,
};

static const char *const kinds[DEBUG_SECTION_COUNT] = {
	[DEBUG_INFO] = "info",	       [DEBUG_ABBREV] = "abbrev",
	[DEBUG_LINE] = "line",	       [DEBUG_STR] = "str",
	[DEBUG_LINE_STR] = "line_str", [DEBUG_ADDR] = "addr",
	[DEBUG_RANGES] = "ranges",     [DEBUG_STR_OFFSETS] = "str_offsets",
	[DEBUG_RNGLISTS] = "rnglists",
};

/* What an image starts with. Section 0 is reserved, and section 1 is `names`. */
struct preamble {
	Elf64_Ehdr file;
	Elf64_Shdr sections[2 + DEBUG_SECTION_COUNT];
	char names[1 + DEBUG_SECTION_COUNT][32];
};

/* A section as the file has it. */
struct stored {
	const char *name; /* NULL if there is none. */
	uint32_t method;
	uint64_t offset, size, unpacked_size;
};

static bool read_at(const struct elf_file *file, uint64_t offset, void *out, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = TEMP_FAILURE_RETRY(
			pread(file->fd, (char *)out + done, size - done, (off_t)(offset + done)));
		if (got <= 0)
			return false;
		done += got;
	}
	return true;
}

static bool take_prefix(const struct elf_file *file, struct stored *stored, void *out, size_t size)
{
	if (stored->size <= size || !read_at(file, stored->offset, out, size))
		return false;
	stored->offset += size;
	stored->size -= size;
	return true;
}

static bool read_compression(const struct elf_file *file, struct stored *stored)
{
	union {
		Elf64_Chdr wide;
		Elf32_Chdr narrow;
	} header = { 0 };
	size_t size = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
	if (!take_prefix(file, stored, &header, size))
		return false;
	stored->method = header.narrow.ch_type;
	stored->unpacked_size =
		size == sizeof header.wide ? header.wide.ch_size : header.narrow.ch_size;
	return stored->method != NOT_COMPRESSED;
}

/* The older form, .zdebug_*: "ZLIB", then the size with its high byte first. */
static void read_gnu_compression(const struct elf_file *file, struct stored *stored)
{
	struct __attribute__((packed)) {
		char magic[4];
		uint64_t size;
	} header;
	struct stored packed = *stored;
	if (!take_prefix(file, &packed, &header, sizeof header) ||
	    memcmp(header.magic, "ZLIB", sizeof header.magic) != 0)
		return;
	packed.method = ELFCOMPRESS_ZLIB;
	packed.unpacked_size = be64toh(header.size);
	*stored = packed;
}

static bool report_damage(const struct elf_file *file, const char *section, struct error *err)
{
	return error_set(err, "section %s of %s is damaged", section, file->path);
}

static bool locate(const struct elf_file *file, const char *kind, struct stored *out,
		   struct error *err)
{
	AUTO_FREE char *name = xasprintf(".debug_%s", kind), *older = xasprintf(".zdebug_%s", kind);
	Elf_Scn *section = elf_file_section(file, name) ?: elf_file_section(file, older);
	if (!section)
		return true;
	GElf_Shdr header;
	const char *found = elf_file_section_name(file, section, &header);
	*out = (struct stored){ found, NOT_COMPRESSED, header.sh_offset, header.sh_size,
				header.sh_size };
	if (!elf_file_holds(file, out->offset, out->size) ||
	    (header.sh_flags & SHF_COMPRESSED && !read_compression(file, out)))
		return report_damage(file, found, err);
	if (out->method == NOT_COMPRESSED && text_starts_with(found, ".zdebug_"))
		read_gnu_compression(file, out);
	if (out->method > COMPRESSION_ZSTD)
		return error_set(err, "section %s of %s is compressed in an unknown way", found,
				 file->path);
	return out->unpacked_size / MAX_RATIO <= out->size || report_damage(file, found, err);
}

static bool load(const struct elf_file *file, const struct stored *stored, uint8_t *out)
{
	if (stored->method == NOT_COMPRESSED)
		return read_at(file, stored->offset, out, stored->size);
	AUTO_FREE uint8_t *packed = malloc(stored->size);
	if (!packed || !read_at(file, stored->offset, packed, stored->size))
		return false;
	if (stored->method == COMPRESSION_ZSTD)
		return ZSTD_decompress(out, stored->unpacked_size, packed, stored->size) ==
		       stored->unpacked_size;
	struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
	bool done = decompressor &&
		    libdeflate_zlib_decompress(decompressor, packed, stored->size, out,
					       stored->unpacked_size, NULL) == LIBDEFLATE_SUCCESS;
	libdeflate_free_decompressor(decompressor);
	return done;
}

/* Sizes come from the file, so failing to get the memory must not end the process. Huge pages
 * spare a large image thousands of faults. */
static uint8_t *allocate(size_t size)
{
	bool is_large = size >= HUGE_PAGE / 2;
	size_t alignment = is_large ? HUGE_PAGE : PADDING, room = align_up(size, alignment);
	uint8_t *data = aligned_alloc(alignment, room);
	if (data && is_large)
		madvise(data, room, MADV_HUGEPAGE);
	return data;
}

static void add_section(struct preamble *preamble, const char *name, Elf64_Shdr header)
{
	size_t index = preamble->file.e_shnum++;
	snprintf(preamble->names[index - 1] + 1, sizeof *preamble->names - 1, "%s", name);
	header.sh_name = (index - 1) * sizeof *preamble->names + 1;
	header.sh_addralign = 1;
	preamble->sections[index] = header;
}

static struct preamble start_preamble(const struct elf_file *file)
{
	struct preamble preamble = {
		.file = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
				       BYTE_ORDER == LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB,
				       EV_CURRENT },
			  .e_type = file->header.e_type,
			  .e_machine = file->header.e_machine,
			  .e_version = EV_CURRENT,
			  .e_shoff = offsetof(struct preamble, sections),
			  .e_ehsize = sizeof(Elf64_Ehdr),
			  .e_shentsize = sizeof(Elf64_Shdr),
			  .e_shnum = 1,
			  .e_shstrndx = 1 }
	};
	add_section(&preamble, ".shstrtab",
		    (Elf64_Shdr){ .sh_type = SHT_STRTAB,
				  .sh_offset = offsetof(struct preamble, names),
				  .sh_size = sizeof preamble.names });
	return preamble;
}

bool dwarf_image_build(const struct elf_file *file, struct dwarf_image *out, struct error *err)
{
	struct stored stored[DEBUG_SECTION_COUNT] = { 0 };
	size_t starts[DEBUG_SECTION_COUNT];
	struct preamble preamble = start_preamble(file);
	struct dwarf_image image = { .size = align_up(sizeof preamble, PADDING) };
	for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++) {
		if (!locate(file, kinds[i], &stored[i], err))
			return false;
		starts[i] = image.size;
		image.size += align_up(stored[i].unpacked_size + PADDING, PADDING);
	}
	AUTO_FREE uint8_t *data = allocate(image.size);
	if (!data)
		return error_set(err, "the debug information of %s needs more memory than there is",
				 file->path);

	for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++) {
		size_t size = stored[i].unpacked_size;
		memset(data + starts[i] + size, 0, align_up(size + PADDING, PADDING) - size);
		if (!stored[i].name)
			continue;
		if (!load(file, &stored[i], data + starts[i]))
			return report_damage(file, stored[i].name, err);
		AUTO_FREE char *name = xasprintf(".debug_%s", kinds[i]);
		add_section(&preamble, name,
			    (Elf64_Shdr){ .sh_type = SHT_PROGBITS,
					  .sh_offset = starts[i],
					  .sh_size = size });
		image.sections[i] = (struct elf_bytes){ data + starts[i], size };
	}
	memset(data, 0, starts[0]);
	memcpy(data, &preamble, sizeof preamble);
	image.data = TAKE(data);
	*out = image;
	return true;
}
