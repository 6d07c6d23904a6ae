/* sampler/sys/own_memory.h: the sampler's mappings, which must not count against the memory that
 * the program may lock. Safe in signal context. */
#pragma once
#include <stddef.h>
#include <stdint.h>

void *own_map(size_t size, int flags, int fd); /* Readable and writable; NULL on failure. */
void own_unmap(void *memory, size_t size);

struct own_range {
	uintptr_t start, end;
};

/* The lowest that ends above `address`, the library's own image included; UINTPTR_MAX twice if
 * there is none. Those of threads past the first few hundred are not known. */
struct own_range own_range_above(uintptr_t address);
void own_keep_unlocked(void); /* Now and from now on. */

uint64_t own_address_limit(void); /* The lesser of RLIMIT_AS and RLIMIT_DATA. */
