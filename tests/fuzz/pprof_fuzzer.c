/* The pprof reader, and the writer on whatever it accepts. */
#include "formats/pprof/pprof.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/analysis/properties.h"

/* To pprof, that is the same as no label. */
static bool has_empty_label(const struct profile *profile)
{
	ARRAY_FOREACH(sample, profile->samples)
		for (uint32_t i = 0; i < sample->label_count; i++)
			if (sample->labels[i].text && !*sample->labels[i].text)
				return true;
	return false;
}

void fuzz(struct bytes input)
{
	AUTO(profile_release) struct profile *profile = decode_and_check(pprof_decode, input);
	REQUIRE(!profile || has_empty_label(profile) || reading_undoes_writing(profile));
}
