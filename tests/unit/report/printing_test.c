#include "common/cleanup.h"
#include "formats/pprof/pprof.h"
#include "report/data/csv.h"
#include "report/terminal/quantity.h"
#include "report/text/ranking.h"
#include "tests/unit/suite.h"

#include <sys/mman.h>

START_TEST(quantities_take_a_readable_unit)
{
	ck_assert_str_eq(quantity_of(0, "nanoseconds").text, "0 ns");
	ck_assert_str_eq(quantity_of(12340000, "nanoseconds").text, "12.3 ms");
	ck_assert_str_eq(quantity_of(999999, "microseconds").text, "1.00 s");
	ck_assert_str_eq(quantity_of(-1536, "bytes").text, "-1.50 KiB");
	ck_assert_str_eq(quantity_of(-123456, "count").text, "-123,456");
	ck_assert_str_eq(quantity_of(INT64_MIN, "count").text, "-9,223,372,036,854,775,808");
}
END_TEST

START_TEST(rounding_never_claims_all_or_nothing)
{
	ck_assert_str_eq(quantity_percent(0.001).text, "<0.1%");
	ck_assert_str_eq(quantity_percent(99.999).text, "99.9%");
	ck_assert_str_eq(quantity_percent(100).text, "100.0%");
}
END_TEST

START_TEST(csv_cells_stay_text)
{
	static const char *const cells[][2] = {
		{ "", "" },
		{ "a-b", "a-b" },
		{ "-[View draw]", "'-[View draw]" },
		{ " @sum", "' @sum" },
		{ "f<a, \"b\">", "\"f<a, \"\"b\"\">\"" },
		{ "\t=1\xff", "\\x09=1\\xff" },
	};
	for (size_t i = 0; i < COUNT_OF(cells); i++) {
		char text[64] = "";
		FILE *out = fmemopen(text, sizeof text, "w");
		csv_print_text(cells[i][0], out);
		fclose(out);
		ck_assert_str_eq(text, cells[i][1]);
	}
}
END_TEST

START_TEST(the_summary_is_the_top_of_the_report)
{
	AUTO(profile_release) struct profile *profile = profile_create();
	profile_add_type(profile, "samples", "count");
	uint32_t function =
		profile_add_function(profile, &(struct function){ .name = "work", .file = "a.c" });
	for (int64_t line = 1; line <= 12; line++) {
		uint32_t leaf = profile_add_location(
			profile, &(struct location){ 0, PROFILE_NO_MAPPING, function, line });
		profile_add_sample(profile,
				   &(struct sample){ .stack = &leaf, .depth = 1, .values = &line });
	}
	AUTO_CLOSE int fd = memfd_create("profile", 0);
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);
	struct error err;
	struct bytes content = pprof_encode(profile);
	ck_assert(file_write(path, content, FILE_PRIVATE, &err));
	free(content.data);

	char text[4096] = "";
	FILE *out = fmemopen(text, sizeof text, "w");
	ck_assert(report_summary(path, out, &err));
	fclose(out);
	ck_assert_ptr_nonnull(strstr(text, "a.c:3\n(2 more"));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, quantities_take_a_readable_unit);
	tcase_add_test(tests, rounding_never_claims_all_or_nothing);
	tcase_add_test(tests, csv_cells_stay_text);
	tcase_add_test(tests, the_summary_is_the_top_of_the_report);
}
