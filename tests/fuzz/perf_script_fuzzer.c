/* The reader of what `perf script` prints. */
#include "formats/perf/script.h"
#include "tests/fuzz/fuzz.h"

void fuzz(struct bytes input)
{
	profile_free(decode_and_check(perf_script_decode, input));
}
