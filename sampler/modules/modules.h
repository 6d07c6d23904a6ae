/* sampler/modules/modules.h: the loaded ELF objects, kept in a table that the handler reads without
 * a lock, and announced to the collector in order with the samples. */
#pragma once
#include "sampler/transport/connection.h"

#include <link.h>

struct code_range {
	_Atomic uintptr_t start;
	_Atomic uintptr_t end; /* 0 in a free slot. */
	uintptr_t bias;
	uint64_t identity;
};

/* Safe in signal context. */

extern _Atomic uint32_t modules_unloads; /* How many have gone so far. */

const struct code_range *modules_find(uintptr_t address);  /* NULL outside every module. */
bool modules_is_permanent(const struct code_range *range); /* Whether dlclose cannot unmap it. */
/* Adds the module that holds `address` if the loader knows one. The thread must be executing it,
 * or it could be unmapped while it is read. */
const struct code_range *modules_discover(uintptr_t address);
/* Tells `connection` what it has not been told. With a `socket`, files that might be gone before
 * the collector opens them are handed over too; otherwise pass -1. */
void modules_announce(struct connection *connection, int socket);
void modules_after_fork(void);
const char *modules_path(const struct code_range *range);
const void *modules_image(const struct code_range *range); /* Its ELF header. */
const char *modules_sampler_path(void);
/* The module that holds this code, as the loader would describe it. It must be in use. */
bool modules_describe(uintptr_t address, struct dl_phdr_info *out);
bool modules_have_note(uintptr_t address, const char *owner); /* That module. */

/* Brings the table up to date with the loader's list. Takes the loader's lock. */
void modules_sync(void);

/* For modules_sync(), in this order. The others need the lock that the first one tries. */
bool modules_begin_scan(void);
void modules_saw(uintptr_t bias, const char *name, const ElfW(Phdr) * segments, size_t count);
/* Returns whether a new module's file should be handed over. */
bool modules_end_scan(void);
