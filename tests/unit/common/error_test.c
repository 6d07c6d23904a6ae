#include "common/error.h"
#include "tests/unit/suite.h"

#include <errno.h>

START_TEST(context_comes_before_the_cause)
{
	struct error err;
	ck_assert(!error_from_errno(&err, ENOENT, "cannot open %s", "a.so"));
	ck_assert(!error_prefix(&err, "run %d", 2));
	ck_assert_str_eq(err.message, "run 2: cannot open a.so: No such file or directory");
}
END_TEST

START_TEST(a_long_message_is_cut)
{
	struct error err;
	error_set(&err, "%1020s", "x");
	error_prefix(&err, "first");
	ck_assert_uint_eq(strlen(err.message), sizeof err.message - 1);
	ck_assert_mem_eq(err.message, "first: ", 7);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, context_comes_before_the_cause);
	tcase_add_test(tests, a_long_message_is_cut);
}
