#include "common/cleanup.h"
#include "formats/profile/merge.h"
#include "tests/unit/formats/example.h"
#include "tests/unit/suite.h"

#define BAD "\xef\xbf\xbd"

START_TEST(strings_are_shared_and_valid)
{
	AUTO(profile_release) struct profile *profile = profile_create();
	char buffer[] = "one";
	const char *one = profile_string(profile, buffer);
	ck_assert_ptr_eq(profile_string(profile, "one"), one);
	buffer[0] = 'O';
	ck_assert_str_eq(profile_string(profile, buffer), "One");
	ck_assert_str_eq(one, "one");
	ck_assert_ptr_eq(profile_string(profile, NULL), profile_string(profile, ""));

	ck_assert_str_eq(profile_string(profile, "\xc3\xa9\xf0\x9f\x98\xb4"),
			 "\xc3\xa9\xf0\x9f\x98\xb4");
	ck_assert_str_eq(profile_string(profile, "cut\xe2\x82"), "cut" BAD BAD);
	ck_assert_str_eq(profile_string(profile, "overlong\xc0\xaf"), "overlong" BAD BAD);
	ck_assert_str_eq(profile_string(profile, "surrogate\xed\xa0\x80"), "surrogate" BAD BAD BAD);
}
END_TEST

START_TEST(samples_merge_when_stack_and_labels_agree)
{
	AUTO(profile_release) struct profile *profile = example_profile(0x1000);
	struct label labels[] = { { .key = "tid" }, { .key = "thread", .text = "worker" } };
	struct sample sample = { (uint32_t[]){ 0, 1 }, labels, (int64_t[]){ 1, 5 }, 2, 2 };
	profile_add_sample(profile, &sample);
	ck_assert_uint_eq(profile->samples.count, 1);
	ck_assert_int_eq(profile->samples.items[0].values[0], 4);

	labels[0].number = 8;
	profile_add_sample(profile, &sample);
	sample.depth = 1;
	profile_add_sample(profile, &sample);
	profile_add_sample(profile, &(struct sample){ .values = sample.values });
	ck_assert_uint_eq(profile->samples.count, 4);
}
END_TEST

START_TEST(comments_are_found_by_their_whole_key)
{
	AUTO(profile_release) struct profile *profile = example_profile(0x1000);
	profile_add_comment(profile, "hz=250");
	profile_add_comment(profile, "hz=1000");
	ck_assert_uint_eq(profile->comments.count, 2);
	ck_assert_str_eq(profile_comment(profile, "hz"), "250");
	ck_assert_ptr_null(profile_comment(profile, "h"));
}
END_TEST

START_TEST(runs_at_different_addresses_share_their_stacks)
{
	AUTO(profile_release) struct profile *first = example_profile(0x1000);
	struct profile *second = example_profile(0x550000);
	second->start_unix_ns = 5;
	struct error err;
	ck_assert(profile_merge(first, second, &err));
	profile_free(second);

	ck_assert_uint_eq(first->mappings.count, 1);
	ck_assert_uint_eq(first->samples.count, 1);
	ck_assert_int_eq(first->samples.items[0].values[1], 24 * MILLISECOND_NS);
	ck_assert_int_eq(first->duration_ns, 2 * SECOND_NS);
	ck_assert_int_eq(first->start_unix_ns, 5);
}
END_TEST

START_TEST(periods_of_different_kinds_leave_none_whatever_follows)
{
	AUTO(profile_release) struct profile *first = example_profile(0x1000);
	AUTO(profile_release) struct profile *odd = example_profile(0x1000);
	AUTO(profile_release) struct profile *last = example_profile(0x1000);
	odd->period_type = odd->types.items[0];
	struct error err;
	ck_assert(profile_merge(first, odd, &err) && profile_merge(first, last, &err));
	ck_assert_int_eq(first->period, 0);
}
END_TEST

START_TEST(a_failed_merge_changes_nothing)
{
	AUTO(profile_release) struct profile *first = example_profile(0x1000);
	AUTO(profile_release) struct profile *second = example_profile(0x1000);
	second->samples.items[0].values[1] = INT64_MAX;
	struct error err;
	ck_assert(!profile_merge(first, second, &err));
	ck_assert_int_eq(first->samples.items[0].values[0], 3);
	ck_assert_int_eq(first->duration_ns, SECOND_NS);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, strings_are_shared_and_valid);
	tcase_add_test(tests, samples_merge_when_stack_and_labels_agree);
	tcase_add_test(tests, comments_are_found_by_their_whole_key);
	tcase_add_test(tests, runs_at_different_addresses_share_their_stacks);
	tcase_add_test(tests, periods_of_different_kinds_leave_none_whatever_follows);
	tcase_add_test(tests, a_failed_merge_changes_nothing);
}
