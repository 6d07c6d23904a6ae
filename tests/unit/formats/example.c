#include "tests/unit/formats/example.h"

struct profile *example_profile(uint64_t start)
{
	struct profile *profile = profile_create();
	profile_add_type(profile, "samples", "count");
	profile_add_type(profile, "cpu", "nanoseconds");
	profile->period_type = profile->types.items[1];
	profile->period = 4 * MILLISECOND_NS;
	profile->start_unix_ns = 1700000000 * SECOND_NS;
	profile->duration_ns = SECOND_NS;
	profile_add_comment(profile, "hz=%d", 250);

	uint32_t program = profile_add_mapping(
		profile, &(struct mapping){ start, start + 0x1000, 0x200, "/bin/app", "c0de" });
	uint32_t leaf =
		profile_add_function(profile, &(struct function){ "leaf", "_Z4leafv", "a.cc", 2 });
	uint32_t caller =
		profile_add_function(profile, &(struct function){ "main", "main", "a.cc", 7 });
	uint32_t stack[2];
	stack[0] =
		profile_add_location(profile, &(struct location){ start + 0x10, program, leaf, 3 });
	stack[1] = profile_add_location(profile,
					&(struct location){ start + 0x10, program, caller, 9 });
	struct label labels[] = { { .key = "thread", .text = "worker" }, { .key = "tid" } };
	int64_t values[] = { 3, 12 * MILLISECOND_NS };
	profile_add_sample(profile, &(struct sample){ stack, labels, values, 2, 2 });
	return profile;
}
