#include "common/clock.h"
#include "daemon/collector/target/poll_rate.h"
#include "tests/unit/suite.h"

static int64_t now_ns;
static struct tempo tempo;

static void arrive(int clients)
{
	now_ns += 10 * SECOND_NS;
	while (clients--) {
		tempo = (struct tempo){ 0 };
		tempo_begin(&tempo, now_ns++);
	}
}

/* Returns how many of the rounds left it calm. Each `news_every`th has news; none if that is 0. */
static int run_rounds(int rounds, int news_every)
{
	int calm = 0;
	for (int round = 0; round < rounds; round++) {
		if (news_every && round % news_every == 0)
			tempo_note_news(&tempo);
		tempo_end_round(&tempo);
		calm += tempo_is_calm(&tempo, now_ns);
	}
	return calm;
}

START_TEST(a_lone_client_is_calm_only_after_many_rounds_without_news)
{
	arrive(1);
	ck_assert_int_eq(run_rounds(60, 0), 0);
	run_rounds(10, 0);
	ck_assert(tempo_is_calm(&tempo, now_ns));
	ck_assert_int_eq(run_rounds(1000, 50), 0);
}
END_TEST

START_TEST(one_of_a_crowd_is_calm_unless_it_naps_all_the_time)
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
	struct tempo old = tempo;
	arrive(20);
	ck_assert(!tempo_is_calm(&old, now_ns));
	tempo_note_child(&old, now_ns);
	ck_assert(tempo_is_calm(&old, now_ns));
	arrive(1);
	tempo_note_child(&old, now_ns);
	ck_assert(!tempo_is_calm(&old, now_ns));
}
END_TEST

START_TEST(a_backlog_ends_the_calm_even_in_a_crowd)
{
	arrive(20);
	tempo_note_backlog(&tempo);
	ck_assert_int_eq(run_rounds(10, 0), 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_lone_client_is_calm_only_after_many_rounds_without_news);
	tcase_add_test(tests, one_of_a_crowd_is_calm_unless_it_naps_all_the_time);
	tcase_add_test(tests, a_crowd_counts_only_for_the_young_and_their_parents);
	tcase_add_test(tests, a_backlog_ends_the_calm_even_in_a_crowd);
}
