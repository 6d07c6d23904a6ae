/* The reader of folded stacks. */
#include "formats/other/folded.h"
#include "tests/fuzz/fuzz.h"

void fuzz(struct bytes input)
{
	profile_free(decode_and_check(folded_decode, input));
}
