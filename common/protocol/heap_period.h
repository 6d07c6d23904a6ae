/* common/protocol/heap_period.h: the setting for the mean number of bytes between two samples of
 * the heap. The sampler reads it, and `sleepy record` checks it. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define HEAP_PERIOD_FORM "bytes from 1 to 1G, such as 4096 or 64K"

/* By default the period grows from the first to the second, so that a small heap has samples. */
enum { HEAP_FIRST_PERIOD = 16 << 10, HEAP_USUAL_PERIOD = 512 << 10, HEAP_MAX_PERIOD = 1 << 30 };

static inline bool heap_period_parse(const char *text, uint32_t *out)
{
	static const char units[] = "kKmMgG";
	uint64_t bytes = 0;
	for (; *text >= '0' && *text <= '9' && bytes <= HEAP_MAX_PERIOD; text++)
		bytes = bytes * 10 + (uint64_t)(*text - '0');
	text += *text == ' ';
	const char *unit = *text && bytes <= HEAP_MAX_PERIOD ? strchr(units, *text) : NULL;
	if (unit) {
		bytes <<= 10 * ((unit - units) / 2 + 1);
		text += 1 + (text[1] == 'i');
	}
	text += *text == 'B' || *text == 'b';
	*out = (uint32_t)bytes;
	return !*text && bytes >= 1 && bytes <= HEAP_MAX_PERIOD;
}
