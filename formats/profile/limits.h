/* formats/profile/limits.h: the largest input that the readers take. Real profiles stay far below
 * these; they keep a damaged file from using up the machine. docs/reference/export.md states them.
 */
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum {
	MIB = 1024 * 1024,
	LIMIT_FILE_MIB = 1024,	/* As stored, and again as unpacked. */
	LIMIT_ENTRY_MIB = 16,	/* One sample, string or line. */
	LIMIT_TABLES_MIB = 256, /* All but the samples. */
	LIMIT_TIMELINE_MIB = 128,
	LIMIT_TABLE_ENTRIES = 8000000,
	LIMIT_SAMPLES = 20000000,
	LIMIT_LINES = 50000000,
	LIMIT_TYPES = 256,
	LIMIT_DEPTH = 65536,
	LIMIT_FRAMES = 200000000, /* In all samples together. */
};

/* Adds |value| to *sum; false on overflow. While this sum fits, so does that of any of the
 * values. */
static inline bool add_magnitude(int64_t *sum, int64_t value)
{
	return value < 0 ? !__builtin_sub_overflow(*sum, value, sum)
			 : !__builtin_add_overflow(*sum, value, sum);
}
