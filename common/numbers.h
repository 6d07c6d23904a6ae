/* common/numbers.h: small arithmetic and units, safe in any context. */
#pragma once
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h> /* MIN, MAX */

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#define MICROSECOND_NS INT64_C(1000)
#define MILLISECOND_NS INT64_C(1000000)
#define SECOND_NS INT64_C(1000000000)

/* `alignment` is a power of two. */
static inline uint64_t align_down(uint64_t value, uint64_t alignment)
{
	return value & ~(alignment - 1);
}

static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
	return align_down(value + alignment - 1, alignment);
}

/* Spreads every input bit over the result. */
static inline uint64_t scramble(uint64_t value)
{
	for (int round = 0; round < 2; round++)
		value = (value ^ value >> 31) * UINT64_C(0x9e3779b97f4a7c15);
	return value ^ value >> 29;
}

/* Continues `hash` over some bytes. Not for input chosen to collide. */
static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		hash = (hash + ((const uint8_t *)bytes)[i] + 1) * UINT64_C(0x100000001b3);
	return scramble(hash);
}
