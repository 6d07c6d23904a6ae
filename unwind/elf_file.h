/* unwind/elf_file.h: an ELF file as the loader sees it: segments, read by ELF address.
 * It is read, never mapped, so a file that is cut while in use cannot kill the reader. */
#pragma once
#include "common/error.h"
#include "common/wire.h"

#include <elf.h>
#include <stddef.h>

struct elf_file;

/* `fd` stays the caller's, and must stay open until elf_file_close(). */
MUST_CHECK bool elf_file_open(int fd, struct elf_file **out, struct error *err);
void elf_file_close(struct elf_file *file); /* Accepts NULL. */

/* False unless all the bytes are in one loaded segment and in the file. */
bool elf_file_read(struct elf_file *file, uint64_t elf_addr, void *out, size_t size);

/* The `index`th program header, or NULL after the last. */
const Elf64_Phdr *elf_file_segment(const struct elf_file *file, size_t index);

/* Returns the id's size; 0 if there is none. */
size_t elf_file_build_id(struct elf_file *file, uint8_t id[WIRE_MAX_BUILD_ID]);
