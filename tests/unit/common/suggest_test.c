#include "common/numbers.h"
#include "common/suggest.h"
#include "tests/unit/suite.h"

static const struct option options[] = {
	{ "top", required_argument, NULL, 't' },
	{ "source-dir", required_argument, NULL, 'd' },
	{ "source-map", required_argument, NULL, 'm' },
	{ "quiet", no_argument, NULL, 'q' },
	{ 0 },
};

static const struct {
	char *words[2];
	const char *message;
} mistakes[] = {
	{ { "--tpo" }, "unknown option '--tpo' (did you mean '--top'?)" },
	{ { "--qiuet", "file" }, "unknown option '--qiuet' (did you mean '--quiet'?)" },
	{ { "--source_map=a=b" },
	  "unknown option '--source_map=a=b' (did you mean '--source-map'?)" },
	{ { "--source" }, "unknown option '--source' (did you mean '--source-dir'?)" },
	{ { "--top5" }, "unknown option '--top5' (did you mean '--top'?)" },
	{ { "-top", "5" }, "unknown option '-top' (did you mean '--top'?)" },
	{ { "--quiet", "-top" }, "unknown option '-top' (did you mean '--top'?)" },
	{ { "--colour" }, "unknown option '--colour'" },
	{ { "--top=1", "-qx" }, "unknown option '-x'" },
	{ { "-x", "file" }, "unknown option '-x'" },
	{ { "--quiet=yes" }, "'--quiet' takes no value" },
	{ { "--top" }, "--top needs a value" },
};

START_TEST(a_bad_option_is_named_with_the_nearest_good_one)
{
	char *argv[] = { "program", mistakes[_i].words[0], mistakes[_i].words[1], NULL };
	int option;
	optind = 0;
	do
		option = getopt_long(argv[2] ? 3 : 2, argv, ":q", options, NULL);
	while (option == 'q' || option == 't');
	struct error err;
	ck_assert(!error_bad_option(&err, option, argv, options));
	ck_assert_str_eq(err.message, mistakes[_i].message);
}
END_TEST

START_TEST(edits_are_counted)
{
	ck_assert_uint_eq(count_edits("Report", "report"), 0);
	ck_assert_uint_eq(count_edits("reprot", "report"), 1);
	ck_assert_uint_eq(count_edits("kitten", "sitting"), 3);
	ck_assert_uint_eq(count_edits("", "tree"), 4);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_bad_option_is_named_with_the_nearest_good_one, 0,
			    COUNT_OF(mistakes));
	tcase_add_test(tests, edits_are_counted);
}
