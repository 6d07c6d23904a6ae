/* What holds for every profile. Each returns whether it does, and says on stderr why not.
 * The seeded tests and the fuzzers share them. */
#pragma once
#include "formats/profile/profile.h"

bool reading_undoes_writing(const struct profile *profile);
/* Of profiles with the same types. */
bool merging_adds_totals(const struct profile *first, const struct profile *second);
bool self_shares_sum_to_100(const struct profile *profile);
bool diff_with_itself_is_empty(const struct profile *profile);
