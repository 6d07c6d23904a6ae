/* formats/other/callgrind.h: Valgrind's callgrind format, for KCachegrind and callgrind_annotate.
 */
#pragma once
#include "formats/profile/profile.h"

#include <stdio.h>

/* Writes the values of one type, none of which is negative, by source line. Calls have their
 * true numbers if the profile is exact. */
void callgrind_write(const struct profile *profile, size_t type, FILE *out);
