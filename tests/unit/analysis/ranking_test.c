#include "analysis/quality.h"
#include "analysis/ranking.h"
#include "common/cleanup.h"
#include "common/protocol/markers.h"
#include "formats/profile/address.h"
#include "tests/unit/suite.h"

#include <math.h>
#include <stdio.h>

static struct profile *profile;

static void create_profile(void)
{
	profile = profile_create();
	profile_add_type(profile, "samples", "count");
	profile_add_type(profile, "cpu", "nanoseconds");
	profile_add_type(profile, "wall", "nanoseconds");
}

static void free_profile(void)
{
	profile_free(profile);
}

/* `frames` is leaf first, as in "leaf:LINE;caller:LINE;root". */
static void add(const char *frames, int64_t count, int64_t cpu, int64_t wall)
{
	AUTO_FREE char *copy = xstrdup(frames);
	uint32_t stack[8], depth = 0;
	for (char *rest = copy; rest;) {
		char *line = strsep(&rest, ";");
		struct function function = { .name = strsep(&line, ":") };
		struct location location = { depth, PROFILE_NO_MAPPING,
					     profile_add_function(profile, &function),
					     line ? atoi(line) : 0 };
		stack[depth++] = profile_add_location(profile, &location);
	}
	profile_add_sample(profile, &(struct sample){ stack, NULL, (int64_t[]){ count, cpu, wall },
						      depth, 0 });
}

static struct metric metric_named(const char *name)
{
	struct metric metric;
	struct error err;
	ck_assert(metric_select(profile, name, &metric, &err));
	return metric;
}

/* Each row as "function:line=total/self ". */
static void assert_cpu_rows(struct ranking_options options, const char *expected)
{
	struct metric metric = metric_named("cpu");
	AUTO(ranking_free) struct ranking ranking = ranking_compute(profile, &metric, &options);
	char text[512] = "", *end = text;
	ARRAY_FOREACH(row, ranking.rows)
		end += sprintf(end, "%s:%d=%d/%d ", row->function, (int)row->line, (int)row->total,
			       (int)row->self);
	ck_assert_str_eq(text, expected);
}

/* Of samples that are as heavy as the others. */
static double margin_of(const struct metric *metric, int64_t value)
{
	return metric_row_margin(metric, value,
				 metric->squares * metric_percent(metric, value) / 100);
}

START_TEST(a_row_counts_a_sample_once)
{
	add("f:1;g:5;f:2;g:5;main:9", 1, 6, 6);
	add("g:5;main:9", 1, 1, 1);
	add("sleep:3;main:8", 1, 0, 50);
	assert_cpu_rows((struct ranking_options){ 0 }, "g:5=7/1 main:9=7/0 f:1=6/6 f:2=6/0 ");
	assert_cpu_rows((struct ranking_options){ .grouping = GROUP_BY_FUNCTION,
						  .ordering = ORDER_BY_SELF },
			"f:0=6/6 g:0=7/1 main:0=7/0 ");
}
END_TEST

START_TEST(start_up_frames_are_hidden_only_at_the_root)
{
	add("work;start_thread;clone3", 1, 8, 8);
	add("clone3;main;__libc_start_call_main;__libc_start_main;_start", 1, 4, 4);
	add("app+0x20;libc.so.6+0x271d0;__libc_start_main;app+0x10", 1, 2, 2);
	add("ld.so+0x2;ld.so+0x1", 1, 1, 1);
	assert_cpu_rows((struct ranking_options){ .hide_start_up = true },
			"work:0=8/8 clone3:0=4/4 main:0=4/0 app+0x20:0=2/2 ld.so+0x2:0=1/1 "
			"ld.so+0x1:0=1/0 ");
}
END_TEST

START_TEST(a_rows_offset_is_the_one_in_its_name)
{
	/* Without a range, addresses are already those within the file. */
	struct location location = { .address = 0x1234 };
	location.mapping = profile_add_mapping(
		profile, &(struct mapping){ 0, _i * 0x2000, 0x1000, "/app", NULL });
	location.function = profile_add_address_function(profile, &location);
	uint32_t leaf = profile_add_location(profile, &location);
	profile_add_sample(profile, &(struct sample){ &leaf, NULL, (int64_t[]){ 1, 1, 1 }, 1, 0 });
	struct metric metric = metric_named("cpu");
	AUTO(ranking_free)
	struct ranking ranking = ranking_compute(profile, &metric, &(struct ranking_options){ 0 });
	ck_assert_str_eq(ranking.rows.items[0].function, _i ? "app+0x2234" : "app+0x1234");
	ck_assert_uint_eq(ranking.rows.items[0].offset, _i ? 0x2234 : 0x1234);
}
END_TEST

START_TEST(only_real_observations_of_the_metric_narrow_the_margin)
{
	add("work", 100, 400, 400);
	add("sleep", 900, 0, 3600);
	ck_assert_int_eq(metric_named("wall").observations, 1000);
	struct metric cpu = metric_named("cpu");
	ck_assert_int_eq(cpu.observations, 100);
	/* Wilson's intervals: 40.38 to 59.62% for 50 of 100, and 96.30 to 100% for all 100. */
	ck_assert_double_eq_tol(margin_of(&cpu, 200), 9.62, 0.01);
	ck_assert_double_eq_tol(margin_of(&cpu, 400), 1.85, 0.01);

	/* A clock is exact, so only the other half of the time is in doubt. */
	add(MARKER_START_UP, 0, 400, 400);
	cpu = metric_named("cpu");
	ck_assert_int_eq(cpu.observations, 100);
	ck_assert_double_eq_tol(margin_of(&cpu, 400), 9.62 / 2, 0.1);
}
END_TEST

START_TEST(the_period_stands_in_for_a_count)
{
	profile->types.items[0].name = profile_string(profile, "calls");
	add("work", 7, 400, 400);
	ck_assert_int_eq(metric_named("cpu").observations, -1);
	profile->period_type = profile->types.items[1];
	profile->period = 4;
	ck_assert_int_eq(metric_named("cpu").observations, 100);
	struct metric calls = metric_named("calls");
	ck_assert(isnan(margin_of(&calls, 7)));
}
END_TEST

START_TEST(coverage_tells_cut_stacks_from_missing_ones)
{
	add("operator+;main", 1, 30, 30);
	struct metric wall = metric_named("wall");
	ck_assert(isnan(quality_compute(profile, &wall).whole_stacks_percent));

	add("libz.so+0x1f;0x7f00;" MARKER_TRUNCATED, 1, 10, 10);
	add(MARKER_LOST, 0, 1, 1);
	add(MARKER_NOT_SAMPLED, 0, 2, 2);
	add(MARKER_NO_STACK, 1, 0, 3);
	add(MARKER_START_UP, 0, 4, 4);
	struct quality quality = quality_compute(profile, &wall);
	ck_assert_double_eq(quality.whole_stacks_percent, 75);
	ck_assert_double_eq(quality.named_frames_percent, 75);
	ck_assert_int_eq(quality.lost, 1);
	ck_assert_int_eq(quality.not_sampled, 2);
	ck_assert_int_eq(quality.without_stack, 3);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, create_profile, free_profile);
	tcase_add_test(tests, a_row_counts_a_sample_once);
	tcase_add_test(tests, start_up_frames_are_hidden_only_at_the_root);
	tcase_add_loop_test(tests, a_rows_offset_is_the_one_in_its_name, 0, 2);
	tcase_add_test(tests, only_real_observations_of_the_metric_narrow_the_margin);
	tcase_add_test(tests, the_period_stands_in_for_a_count);
	tcase_add_test(tests, coverage_tells_cut_stacks_from_missing_ones);
}
