#include "analysis/diff/noise.h"
#include "common/cleanup.h"
#include "formats/profile/fingerprint.h"
#include "tests/unit/suite.h"

#include <math.h>

START_TEST(limits_agree_with_the_tables_of_students_t)
{
	ck_assert_double_eq_tol(student_limit(0.05, 0), 1.960, 0.001);
	ck_assert_double_eq_tol(student_limit(0.05, 1), 12.706, 0.001);
	ck_assert_double_eq_tol(student_limit(0.05, 2), 4.303, 0.001);
	ck_assert_double_eq_tol(student_limit(0.01, 5), 4.032, 0.001);
	ck_assert_double_eq_tol(student_limit(0.001, 30), 3.646, 0.001);
}
END_TEST

/* One function, whose `lines` each have `count` samples. */
static struct profile *version(const char *const *lines, int64_t line_count, int64_t count)
{
	struct profile *profile = profile_create();
	profile_add_type(profile, "samples", "count");
	struct source_text text = { .lines = { (const char **)lines, line_count, line_count },
				    .digest = line_count };
	AUTO_FREE int64_t *sampled = xcalloc(line_count, sizeof *sampled);
	uint32_t function =
		profile_add_function(profile, &(struct function){ "work", NULL, "/src/a.c", 1 });
	for (int64_t line = 1; line <= line_count; line++) {
		uint32_t stack = profile_add_location(
			profile, &(struct location){ 0, PROFILE_NO_MAPPING, function, line });
		profile_add_sample(profile, &(struct sample){ &stack, NULL, &count, 1, 0 });
		sampled[line - 1] = line;
	}
	fingerprint_add(profile, "/src/a.c", SOURCE_AGE_AS_BUILT, &text, sampled, line_count);
	return profile;
}

static struct diff compare(const struct profile *old, const struct profile *new,
			   struct diff_run runs[2])
{
	struct error err;
	struct diff diff;
	runs[0].profile = old;
	runs[1].profile = new;
	ck_assert(metric_select(old, NULL, &runs[0].metric, &err));
	ck_assert(metric_select(new, NULL, &runs[1].metric, &err));
	ck_assert(diff_compute((struct diff_side){ "old", old, &runs[0], 1, 0, 0 },
			       (struct diff_side){ "new", new, &runs[1], 1, 0, 0 },
			       (struct diff_options){ 0 }, &diff, &err));
	return diff;
}

START_TEST(moved_edited_and_added_lines_each_get_one_row)
{
	const char *const before[] = { "open(path);", "sum += cost(item);", "close(path);" };
	const char *const after[] = { "nap();", "open(path);", "sum += 2 * cost(item);",
				      "close(path);" };
	AUTO(profile_release) struct profile *old = version(before, COUNT_OF(before), 100);
	AUTO(profile_release) struct profile *new = version(after, COUNT_OF(after), 100);
	struct diff_run runs[2];
	AUTO(diff_free) struct diff diff = compare(old, new, runs);

	const enum diff_pairing wanted[] = { DIFF_NEW_ONLY, DIFF_MOVED, DIFF_EDITED, DIFF_MOVED };
	ck_assert_uint_eq(diff.rows.count, COUNT_OF(wanted));
	for (size_t i = 0; i < COUNT_OF(wanted); i++) {
		ck_assert_int_eq(diff.rows.items[i].old_line, i);
		ck_assert_int_eq(diff.rows.items[i].new_line, i + 1);
		ck_assert_int_eq(diff.rows.items[i].pairing, wanted[i]);
		ck_assert_int_eq(diff.rows.items[i].significant, i == 0);
	}
	diff.options.is_gate = true;
	diff.options.fail_above = 33;
	ck_assert_ptr_eq(diff_failure(&diff), &diff.rows.items[0]);
	diff.options.fail_above = 34;
	ck_assert_ptr_null(diff_failure(&diff));
}
END_TEST

START_TEST(the_margin_is_that_of_two_counts)
{
	const char *const line = "work();";
	AUTO(profile_release) struct profile *old = version(&line, 1, 4000);
	AUTO(profile_release) struct profile *new = version(&line, 1, 6000);
	struct diff_run runs[2];
	AUTO(diff_free) struct diff diff = compare(old, new, runs);
	/* The row and the whole share the 5%, and half a sample allows for whole numbers. */
	ck_assert_double_eq_tol(diff.rows.items[0].margin, 2.2414 * sqrt(10000) + 0.5, 0.01);
}
END_TEST

START_TEST(extreme_values_do_not_overflow)
{
	const char *const line = "work();";
	AUTO(profile_release) struct profile *old = version(&line, 1, -INT64_MAX);
	AUTO(profile_release) struct profile *new = version(&line, 1, INT64_MAX);
	struct diff_run runs[2];
	AUTO(diff_free) struct diff diff = compare(old, new, runs);
	ck_assert_int_gt(diff.rows.items[0].delta, 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, limits_agree_with_the_tables_of_students_t);
	tcase_add_test(tests, moved_edited_and_added_lines_each_get_one_row);
	tcase_add_test(tests, the_margin_is_that_of_two_counts);
	tcase_add_test(tests, extreme_values_do_not_overflow);
}
