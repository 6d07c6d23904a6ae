/* The pprof reader, and the writer on whatever it accepts. */
#include "formats/pprof.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/analysis/properties.h"

void fuzz(struct bytes input)
{
	AUTO(profile_release) struct profile *profile = decode_and_check(pprof_decode, input);
	REQUIRE(!profile || reading_undoes_writing(profile));
}
