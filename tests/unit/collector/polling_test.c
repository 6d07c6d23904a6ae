/* From polls and ticks to rows, with scripted threads. Each test has a process of its own. */
#include "common/protocol/markers.h"
#include "daemon/collector/offcpu/round.h"
#include "tests/unit/collector/script.h"
#include "tests/unit/suite.h"

#include <math.h>
#include <sys/syscall.h>

enum { A, B, C, D };
enum { MS = 1000, PERIOD = 4 * MS, ROUND = PERIOD * 3 / 2 }; /* The last is the longest. */
enum { READING = 50 }; /* What the last poll of a thread adds to its clock. */

#define assert_near(found, truth, tolerance) \
	ck_assert_double_eq_tol((double)(found), (double)(truth), (tolerance) + 0.5)

/* Four standard errors of a share of `whole` that is seen once a period. */
static double chance_us(int64_t part, int64_t whole)
{
	return 4 * sqrt((double)part * (1 - (double)part / (double)whole) * PERIOD);
}

static void assert_nothing_is_missing(void)
{
	int64_t life =
		true_us(COMPUTE, ANY_SITE) + true_us(SLEEP, ANY_SITE) + true_us(QUEUE, ANY_SITE);
	assert_near(recorded_us(ANY_SITE, ANY_STATE), life, READING);
	ck_assert_int_eq(marked_us(MARKER_NOT_SAMPLED), 0);
}

START_TEST(long_phases_are_placed_to_within_a_round)
{
	script_add_thread(SCRIPT({ COMPUTE, A, 500 * MS }, { SLEEP, B, 300 * MS },
				 { COMPUTE, C, 200 * MS }, { SLEEP, D, 2000 * MS }),
			  true);
	script_run(2000);
	script_finish();
	assert_near(recorded_us(A, STATE_COMPUTING), 500 * MS, PERIOD);
	assert_near(recorded_us(B, SYS_futex), 300 * MS, ROUND);
	assert_near(recorded_us(C, STATE_COMPUTING), 200 * MS, PERIOD);
	assert_near(recorded_us(D, SYS_futex), 1000 * MS, ROUND);
	assert_near(recorded_us(ANY_SITE, STATE_COMPUTING), 700 * MS, 0);
	assert_nothing_is_missing();
}
END_TEST

START_TEST(naps_that_end_while_they_are_read_keep_their_share)
{
	script_add_thread(
		SCRIPT({ COMPUTE, A, 37 }, { SLEEP, B, 41 }, { COMPUTE, A, 13 }, { SLEEP, C, 410 }),
		true);
	script_run(100000);
	script_finish();
	int64_t asleep = true_us(SLEEP, ANY_SITE), brief = true_us(SLEEP, B);
	assert_near(recorded_us(ANY_SITE, SYS_futex), asleep, READING);
	assert_near(recorded_us(B, SYS_futex), brief, chance_us(brief, asleep));
	assert_nothing_is_missing();
}
END_TEST

START_TEST(a_wait_after_a_preemption_goes_to_what_computes)
{
	script_add_thread(SCRIPT({ COMPUTE, A, 4000 }, { QUEUE, A, 9000 }), true);
	script_run(13000);
	script_finish();
	assert_near(recorded_us(A, STATE_RUNNABLE), true_us(QUEUE, A), READING);
	assert_near(recorded_us(A, STATE_COMPUTING), true_us(COMPUTE, A), READING);
	assert_nothing_is_missing();
}
END_TEST

START_TEST(a_wait_after_a_sleep_goes_to_that_sleep)
{
	script_add_thread(
		SCRIPT({ SLEEP, B, 30 * MS }, { QUEUE, B, 9 * MS }, { COMPUTE, A, 11 * MS }), true);
	script_run(10000);
	script_finish();
	assert_near(recorded_us(B, STATE_RUNNABLE), true_us(QUEUE, B), 0);
	ck_assert_int_eq(recorded_us(A, STATE_RUNNABLE), 0);
	assert_nothing_is_missing();
}
END_TEST

START_TEST(what_a_stalled_collector_missed_is_unknown_unless_nothing_ran)
{
	script_add_thread(
		SCRIPT({ SLEEP, A, 700 * MS }, { SLEEP, B, 600 * MS }, { SLEEP, C, 9000 * MS }),
		true);
	script_add_thread(SCRIPT({ SLEEP, D, 9000 * MS }), true);
	script_run(500);
	script_stall(1000);
	script_run(500);
	script_finish();
	assert_near(marked_us(MARKER_NOT_SAMPLED), 1000 * MS, ROUND);
	assert_near((double)scripted.recording->unseen_ns / MICROSECOND_NS, 1000 * MS, ROUND);
	assert_near(recorded_us(A, ANY_STATE), 500 * MS, ROUND);
	ck_assert_int_eq(recorded_us(B, ANY_STATE), 0);
	assert_near(recorded_us(D, ANY_STATE), 2000 * MS, READING);
}
END_TEST

START_TEST(many_sleepers_cost_little_and_their_waking_is_placed)
{
	enum { MANY = 1000 };
	const struct step *sleeper = SCRIPT({ SLEEP, A, 100000 * MS });
	for (int i = 0; i < MANY; i++)
		script_add_thread(sleeper, true);
	script_add_thread(SCRIPT({ COMPUTE, D, 10 }, { SLEEP, B, 40000 * MS }, { COMPUTE, D, 10 },
				 { SLEEP, C, 100000 * MS }),
			  true);
	script_run(25000);
	int64_t reads = script_reads;
	script_run(10000);
	ck_assert_int_eq(script_reads - reads, 0);
	script_run(15000);
	script_finish();
	assert_near(recorded_us(B, ANY_STATE), 40000 * MS, 2500 * MS);
	assert_near(recorded_us(A, ANY_STATE), true_us(SLEEP, A), 0);
	ck_assert_int_eq(marked_us(MARKER_NOT_SAMPLED), true_us(COMPUTE, D)); /* No tick saw it. */
}
END_TEST

START_TEST(refused_stacks_are_shown_as_such)
{
	script_refuses_stacks = true;
	script_add_thread(SCRIPT({ COMPUTE, A, 200 * MS }, { SLEEP, B, 800 * MS }), true);
	script_run(3000);
	script_finish();
	assert_near(marked_us(MARKER_NO_STACK), 2400 * MS, READING);
	assert_near(recorded_us(A, STATE_COMPUTING), 600 * MS, READING);
	ck_assert_uint_eq(scripted.warnings.count, 1);
}
END_TEST

START_TEST(time_during_a_pause_is_in_no_row)
{
	script_add_thread(SCRIPT({ COMPUTE, A, 9000 * MS }), true);
	script_add_thread(SCRIPT({ SLEEP, B, 9000 * MS }), true);
	for (int part = 0; part < 3; part++) {
		round_set_paused(&scripted, part == 1);
		script_run(1000);
	}
	script_finish();
	assert_near(recorded_us(A, ANY_STATE), 2000 * MS, PERIOD);
	assert_near(recorded_us(B, ANY_STATE), 2000 * MS, PERIOD);
	ck_assert_int_eq(marked_us(MARKER_NOT_SAMPLED), 0);
}
END_TEST

START_TEST(a_thread_that_nobody_announced_is_found_within_a_tenth_of_a_second)
{
	script_add_thread(SCRIPT({ SLEEP, A, 9000 * MS }), true);
	script_run(1030);
	script_add_thread(SCRIPT({ SLEEP, B, 9000 * MS }), false);
	script_run(1000);
	script_finish();
	assert_near(recorded_us(B, SYS_futex), 950 * MS, 50 * MS + ROUND);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, script_begin, NULL);
	tcase_add_test(tests, long_phases_are_placed_to_within_a_round);
	tcase_add_test(tests, naps_that_end_while_they_are_read_keep_their_share);
	tcase_add_test(tests, a_wait_after_a_preemption_goes_to_what_computes);
	tcase_add_test(tests, a_wait_after_a_sleep_goes_to_that_sleep);
	tcase_add_test(tests, what_a_stalled_collector_missed_is_unknown_unless_nothing_ran);
	tcase_add_test(tests, many_sleepers_cost_little_and_their_waking_is_placed);
	tcase_add_test(tests, refused_stacks_are_shown_as_such);
	tcase_add_test(tests, time_during_a_pause_is_in_no_row);
	tcase_add_test(tests, a_thread_that_nobody_announced_is_found_within_a_tenth_of_a_second);
}
