/* formats/other/speedscope.h: speedscope's own JSON, which keeps threads apart. */
#pragma once
#include "formats/profile/profile.h"

#include <stdio.h>

/* Some of a profile's samples, such as a thread's. */
struct sample_group {
	char *title;
	ARRAY(uint32_t) samples;
};

/* Writes the values of one type, none of which is negative, with a speedscope profile for each
 * group that has some. The first is the one that opens. With a timeline, the samples are in order
 * of time. */
void speedscope_write(const struct profile *profile, size_t type, const struct sample_group *groups,
		      size_t group_count, FILE *out);
