/* Profiles made at random from fixed seeds, with recursion, inlining, odd names and labels. */
#include "common/cleanup.h"
#include "tests/unit/analysis/properties.h"
#include "tests/unit/suite.h"

enum { SEEDS = 4, PROFILES_PER_SEED = 25, MAX_DEPTH = 24 };

#define PICK(seed, ...)                                    \
	({                                                 \
		const char *choices[] = { __VA_ARGS__ };   \
		choices[rand_r(seed) % COUNT_OF(choices)]; \
	})

static uint32_t random_location(struct profile *profile, unsigned *seed)
{
	struct function function = {
		.name = PICK(seed, "main", "work", "_start", "[truncated]", "a;b c", "größe\n",
			     "ns::Tree<int>::add", "ns::Tree<int>::operator()", "app+0x1f0"),
		.linkage_name = PICK(seed, "", "_Z4worki", "_Z4workd"),
		.file = PICK(seed, "", "/src/a.c", "/src/b/a.c", "/usr/include/c++/12/vector"),
		.start_line = rand_r(seed) % 3,
	};
	uint32_t mapping = rand_r(seed) % (profile->mappings.count + 1);
	struct location location = { .address = 0x1000 * mapping + 0x1000 + rand_r(seed) % 4,
				     .mapping = mapping < profile->mappings.count
							? mapping
							: PROFILE_NO_MAPPING,
				     .function = profile_add_function(profile, &function),
				     .line = rand_r(seed) % 6 };
	return profile_add_location(profile, &location);
}

static void add_random_sample(struct profile *profile, unsigned *seed)
{
	uint32_t stack[MAX_DEPTH], depth = 1 + rand_r(seed) % MAX_DEPTH;
	for (uint32_t i = 0; i < depth; i++)
		stack[i] = i && rand_r(seed) % 3 == 0 ? stack[rand_r(seed) % i]
						      : random_location(profile, seed);
	struct label labels[] = {
		{ .key = "state", .text = PICK(seed, "running", "futex", " futex", "read") },
		{ .key = "tid", .number = 1 + rand_r(seed) % 3 },
		{ .key = "thread", .text = PICK(seed, "main", "pool \"1\"") },
	};
	int64_t cpu = (int64_t)(rand_r(seed) % 4) << rand_r(seed) % 40;
	int64_t values[] = { rand_r(seed) % 50, cpu, cpu + rand_r(seed) % 1000000 };
	profile_add_sample(profile, &(struct sample){ stack, labels, values, depth,
						      rand_r(seed) % (COUNT_OF(labels) + 1) });
}

static struct profile *random_profile(unsigned *seed)
{
	struct profile *profile = profile_create();
	profile_add_type(profile, "samples", "count");
	profile_add_type(profile, "cpu", "nanoseconds");
	profile_add_type(profile, "wall", "nanoseconds");
	profile->default_type = rand_r(seed) % profile->types.count;
	profile->period_type = profile->types.items[1];
	profile->period = 1 + rand_r(seed);
	profile->start_unix_ns = rand_r(seed) * SECOND_NS;
	profile->duration_ns = rand_r(seed);
	profile_add_comment(profile, "command=app %d", rand_r(seed));
	profile_add_mapping(profile, &(struct mapping){ 0x1000, 0x2000, 0, "/bin/app", "c0de" });
	profile_add_mapping(profile, &(struct mapping){ 0x2000, 0x3000, rand_r(seed) % 2 * 0x1000,
							"/usr/lib/libc.so.6", "" });
	for (int left = rand_r(seed) % 40; left > 0; left--)
		add_random_sample(profile, seed);
	return profile;
}

static void assert_of_random_profiles(bool (*holds)(const struct profile *profile), unsigned seed)
{
	for (int i = 0; i < PROFILES_PER_SEED; i++) {
		AUTO(profile_release) struct profile *profile = random_profile(&seed);
		ck_assert(holds(profile));
	}
}

START_TEST(write_then_read_is_the_identity)
{
	assert_of_random_profiles(reading_undoes_writing, _i);
}
END_TEST

START_TEST(self_shares_make_the_whole)
{
	assert_of_random_profiles(self_shares_sum_to_100, _i);
}
END_TEST

START_TEST(nothing_differs_from_itself)
{
	assert_of_random_profiles(diff_with_itself_is_empty, _i);
}
END_TEST

START_TEST(a_merged_total_is_the_sum)
{
	unsigned seed = _i;
	for (int i = 0; i < PROFILES_PER_SEED; i++) {
		AUTO(profile_release) struct profile *first = random_profile(&seed);
		AUTO(profile_release) struct profile *second = random_profile(&seed);
		ck_assert(merging_adds_totals(first, second) && merging_adds_totals(first, first));
	}
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, write_then_read_is_the_identity, 0, SEEDS);
	tcase_add_loop_test(tests, self_shares_make_the_whole, 0, SEEDS);
	tcase_add_loop_test(tests, nothing_differs_from_itself, 0, SEEDS);
	tcase_add_loop_test(tests, a_merged_total_is_the_sum, 0, SEEDS);
}
