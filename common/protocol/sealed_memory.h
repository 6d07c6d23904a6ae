/* common/protocol/sealed_memory.h: memory for a ring that a collector is to map too. Not for the
 * sampler. */
#pragma once
#include <stddef.h>

/* Maps so many zeros, and returns the memfd that holds them, whose size nobody can change. The
 * caller owns both. Returns -1 with errno set on failure. */
int sealed_memory_create(size_t size, void **memory);
