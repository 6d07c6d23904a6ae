#include "symbolize/names/libiberty.h"
#include "tests/unit/suite.h"

START_TEST(the_classes_are_those_of_the_c_locale)
{
	/* The header forbids the usual names. */
	for (int c = 0; c < 256; c++) {
		ck_assert_int_eq(!ISALPHA(c), !(isalpha)(c));
		ck_assert_int_eq(!ISUPPER(c), !(isupper)(c));
		ck_assert_int_eq(!ISDIGIT(c), !(isdigit)(c));
		ck_assert_int_eq(!ISXDIGIT(c), !(isxdigit)(c));
		ck_assert_int_eq(!ISPUNCT(c), !(ispunct)(c));
		ck_assert_int_eq(!ISSPACE(c), !(isspace)(c));
		ck_assert_int_eq(!ISPRINT(c), !(isprint)(c));
		ck_assert_int_eq(!ISCNTRL(c), !(iscntrl)(c));
	}
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, the_classes_are_those_of_the_c_locale);
}
