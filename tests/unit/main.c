#include "tests/unit/suite.h"

#include <errno.h>
#include <stdlib.h>

int main(void)
{
	TCase *tests = tcase_create("all");
	tcase_set_timeout(tests, 300); /* Only ends a hang; nothing here is timed. */
	add_tests(tests);
	Suite *suite = suite_create(program_invocation_short_name);
	suite_add_tcase(suite, tests);
	SRunner *runner = srunner_create(suite);
	srunner_run_all(runner, CK_ENV);
	int failed = srunner_ntests_failed(runner), run = srunner_ntests_run(runner);
	srunner_free(runner);
	return failed || !run ? EXIT_FAILURE : EXIT_SUCCESS;
}
