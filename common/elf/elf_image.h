/* common/elf/elf_image.h: an ELF file as the loader sees it: segments, read by ELF address.
 * It is read, never mapped, so a file that is cut while in use cannot kill the reader. */
#pragma once
#include "common/error.h"
#include "common/protocol/wire.h"

#include <elf.h>
#include <stddef.h>

struct elf_image;

/* `fd` stays the caller's, and must stay open until elf_image_close(). */
MUST_CHECK bool elf_image_open(int fd, struct elf_image **out, struct error *err);
void elf_image_close(struct elf_image *file); /* Accepts NULL. */

/* False unless all the bytes are in one loaded segment and in the file. */
bool elf_image_read(struct elf_image *file, uint64_t elf_addr, void *out, size_t size);

int elf_image_fd(const struct elf_image *file);

/* The `index`th program header, or NULL after the last. */
const Elf64_Phdr *elf_image_segment(const struct elf_image *file, size_t index);

/* The first section of that name, which is at most 31 bytes long. Returns its index, or 0. */
size_t elf_image_find_section(struct elf_image *file, const char *name, Elf64_Shdr *out);

/* The ELF address of a symbol that it defines and exports. */
bool elf_image_find_export(struct elf_image *file, const char *name, uint64_t *elf_addr);

/* Returns the id's size; 0 if there is none. */
size_t elf_image_build_id(struct elf_image *file, uint8_t id[WIRE_MAX_BUILD_ID]);
