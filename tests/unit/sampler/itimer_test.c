/* The program's own ITIMER_PROF, while the sampler has the real one. */
#include "sampler/engine/itimer_sigsafe.c" // NOLINT(bugprone-suspicious-include): it is in no archive.
#include "tests/unit/suite.h"

long checked_system_call(long number, const long arguments[6])
{
	(void)number, (void)arguments;
	return 0;
}

static bool expires_at_once(struct timeval time)
{
	itimer_occupy(10 * MILLISECOND_NS);
	itimer_swap_programs(&(struct itimerval){ .it_value = time }, NULL);
	return itimer_of_program_expires();
}

START_TEST(a_time_beyond_all_nanoseconds_does_not_wrap_round)
{
	ck_assert(expires_at_once((struct timeval){ 0, 1 }));
	ck_assert(!expires_at_once((struct timeval){ INT64_C(1) << 62, 1 }));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_time_beyond_all_nanoseconds_does_not_wrap_round);
}
