/* symbolize/elf/elf_file.h: checked access to the parts of one ELF file.
 * The file is read, never mapped, so one that is cut while in use cannot raise SIGBUS. What the
 * functions return is borrowed until elf_file_close(). */
#pragma once
#include "common/memory.h"

#include <gelf.h>
#include <sys/stat.h>

struct elf_bytes {
	const uint8_t *data;
	size_t size; /* 0 if there are none. */
};

struct elf_file {
	Elf *elf;
	int fd;
	char *path;
	int root; /* Borrowed: where `path` counts from. See common/os/root.h. */
	uint64_t size;
	struct stat status; /* When it was opened. */
	GElf_Ehdr header;
	GElf_Phdr *segments; /* Ends with a PT_NULL. */
	struct elf_bytes build_id;
};

/* Takes over `fd`, also on failure, which gives NULL. `path` is copied. */
struct elf_file *elf_file_adopt(int fd, const char *path, struct error *err);
void elf_file_close(struct elf_file *file); /* Accepts NULL. */

/* False if the file is cut short, or its section headers make no sense. */
bool elf_file_is_whole(const struct elf_file *file);
bool elf_file_holds(const struct elf_file *file, uint64_t offset, uint64_t size);
bool elf_file_is_code(const struct elf_file *file, uint64_t elf_addr);
/* The next address at which a segment starts or ends; UINT64_MAX if there is none. */
uint64_t elf_file_next_segment_edge(const struct elf_file *file, uint64_t elf_addr);
/* Of its whole content, as in .gnu_debuglink. */
uint32_t elf_file_crc(const struct elf_file *file);
/* Whether it has been written to since it was opened. */
bool elf_file_has_changed(const struct elf_file *file);

/* Fills in *header. The name is empty if either cannot be read. */
const char *elf_file_section_name(const struct elf_file *file, Elf_Scn *section, GElf_Shdr *header);
/* These give NULL, or no bytes, for a section that is missing or has no contents. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name);
struct elf_bytes elf_file_section_bytes(const struct elf_file *file, const char *name);

const GElf_Phdr *elf_file_segment(const struct elf_file *file, uint32_t type);
/* How many bytes of the file are loaded from `elf_addr` to the end of its segment. */
uint64_t elf_file_loaded_size(const struct elf_file *file, uint64_t elf_addr);
/* The `count` items that are loaded at `elf_addr`; NULL unless the file has them all. */
Elf_Data *elf_file_loaded(const struct elf_file *file, uint64_t elf_addr, uint64_t count,
			  Elf_Type type);

NEVER_NULL char *build_id_as_hex(struct elf_bytes id); /* The caller frees it. */

/* The string at `offset`; NULL unless it ends within the table. */
const char *string_in_table(const Elf_Data *strings, uint64_t offset);
