/* daemon/collector/output/timeline_export.h: a recording's timeline, as its profile's. */
#pragma once
#include "daemon/collector/aggregate/recording.h"
#include "formats/profile/profile.h"

/* `sample_of` has each row's sample, or NO_SAMPLE, in the order of the rows. */
void timeline_export(struct profile *profile, const struct recording *recording,
		     const uint32_t *sample_of);
