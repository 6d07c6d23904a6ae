/* The readers of gperftools' CPU and heap profiles, with their lines of /proc/PID/maps. */
#include "formats/other/gperftools.h"
#include "tests/fuzz/fuzz.h"

void fuzz(struct bytes input)
{
	bool is_cpu = gperftools_cpu_recognises(input);
	profile_free(
		decode_and_check(is_cpu ? gperftools_cpu_decode : gperftools_heap_decode, input));
}
