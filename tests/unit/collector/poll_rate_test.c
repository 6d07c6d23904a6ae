#include "common/clock.h"
#include "daemon/collector/target/poll_rate.h"
#include "tests/unit/suite.h"

static int64_t now_ns;
static struct poll_rate poll_rate;

static void arrive(int clients)
{
	now_ns += 10 * SECOND_NS;
	while (clients--) {
		poll_rate = (struct poll_rate){ 0 };
		poll_rate_begin(&poll_rate, now_ns++);
	}
}

/* Returns how many of the rounds left it backed off. Each `activity_every`th has activity; none if
 * that is 0. */
static int run_rounds(int rounds, int activity_every)
{
	int backed_off = 0;
	for (int round = 0; round < rounds; round++) {
		if (activity_every && round % activity_every == 0)
			poll_rate_note_activity(&poll_rate);
		poll_rate_end_round(&poll_rate);
		backed_off += poll_rate_is_backed_off(&poll_rate, now_ns);
	}
	return backed_off;
}

START_TEST(a_lone_client_is_backed_off_only_after_many_rounds_without_activity)
{
	arrive(1);
	ck_assert_int_eq(run_rounds(60, 0), 0);
	run_rounds(10, 0);
	ck_assert(poll_rate_is_backed_off(&poll_rate, now_ns));
	ck_assert_int_eq(run_rounds(1000, 50), 0);
}
END_TEST

START_TEST(one_of_a_crowd_is_backed_off_unless_it_naps_all_the_time)
{
	arrive(20);
	ck_assert_int_eq(run_rounds(100, 5), 100);
	run_rounds(50, 2);
	ck_assert_int_eq(run_rounds(100, 2), 0);
}
END_TEST

START_TEST(a_crowd_counts_only_for_the_young_and_their_parents)
{
	arrive(20);
	struct poll_rate old = poll_rate;
	arrive(20);
	ck_assert(!poll_rate_is_backed_off(&old, now_ns));
	poll_rate_note_child(&old, now_ns);
	ck_assert(poll_rate_is_backed_off(&old, now_ns));
	arrive(1);
	poll_rate_note_child(&old, now_ns);
	ck_assert(!poll_rate_is_backed_off(&old, now_ns));
}
END_TEST

START_TEST(a_backlog_ends_the_backed_off_even_in_a_crowd)
{
	arrive(20);
	poll_rate_note_backlog(&poll_rate);
	ck_assert_int_eq(run_rounds(10, 0), 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_lone_client_is_backed_off_only_after_many_rounds_without_activity);
	tcase_add_test(tests, one_of_a_crowd_is_backed_off_unless_it_naps_all_the_time);
	tcase_add_test(tests, a_crowd_counts_only_for_the_young_and_their_parents);
	tcase_add_test(tests, a_backlog_ends_the_backed_off_even_in_a_crowd);
}
