/* common/protocol/module_identity.h: how all sides describe a loaded ELF file, and tell it from
 * another. The identity comes from the build id, or from the file's inode and time where it has
 * none. Safe in signal context. */
#pragma once
#include "common/protocol/wire.h"

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

/* Searches a PT_NOTE segment. Returns the id's size, cut to WIRE_MAX_BUILD_ID, or 0. */
size_t build_id_from_notes(const void *notes, size_t size, size_t alignment,
			   uint8_t id[WIRE_MAX_BUILD_ID]);

uint64_t identity_from_build_id(const uint8_t *id, size_t size);
uint64_t identity_from_file(const struct stat *file);

/* Fills in where the module's image and code lie, given its bias. Call it for each segment, in
 * order. */
void module_take_segment(struct wire_module *module, const Elf64_Phdr *segment);
/* False for the files of the system's packages, which are never overwritten in place. */
bool module_may_vanish(const struct wire_module *module);
