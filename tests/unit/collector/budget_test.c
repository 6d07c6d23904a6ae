/* Polling within a budget, with scripted threads. Each test has a process of its own. */
#include "common/protocol/markers.h"
#include "common/protocol/poll_budget.h"
#include "tests/unit/collector/script.h"
#include "tests/unit/suite.h"

#include <math.h>

enum { A, B, C, D, E };
enum { MS = 1000, PER_CENT = POLL_BUDGET_WHOLE_CPU / 100, SEEDS = 4 };

static void begin(int seed, int64_t budget)
{
	srandom(seed);
	srand48(seed);
	script_begin();
	strata_set_budget(budget);
}

static void add_threads(int count, const struct step *steps)
{
	for (int i = 0; i < count; i++)
		script_add_thread(steps, true);
}

/* Within four standard errors, by the weights of the samples as a report takes them. */
static void assert_share(int site, int other_site)
{
	double squares = 0;
	for (const struct row *row = scripted.recording->rows; row; row = row->hh.next)
		if (row->values.of[VALUE_COUNT] &&
		    (site_of(row) == site || site_of(row) == other_site))
			squares += pow((double)row->values.of[TIME_WALL] / MICROSECOND_NS, 2) /
				   (double)row->values.of[VALUE_COUNT];
	double part = (double)recorded_us(site, ANY_STATE),
	       whole = part + (double)recorded_us(other_site, ANY_STATE),
	       truth = (double)true_us(SLEEP, site) /
		       (double)(true_us(SLEEP, site) + true_us(SLEEP, other_site));
	ck_assert_double_eq_tol(part / whole, truth,
				4 * sqrt(truth * (1 - truth) * squares) / whole);
}

static void assert_nothing_is_missing(void)
{
	double life = (double)(true_us(COMPUTE, ANY_SITE) + true_us(SLEEP, ANY_SITE) +
			       true_us(QUEUE, ANY_SITE));
	ck_assert_double_eq_tol((double)recorded_us(ANY_SITE, ANY_STATE) / life, 1, 0.001);
	ck_assert_double_lt((double)marked_us(MARKER_NOT_SAMPLED) / life, 0.002);
}

static const struct step connection[] = { { COMPUTE, E, 5 },
					  { SLEEP, A, 140 * MS },
					  { COMPUTE, E, 5 },
					  { SLEEP, B, 60 * MS },
					  { END, 0, 0 } };

START_TEST(a_crowd_of_any_size_costs_the_budget_and_has_true_shares)
{
	static const int sizes[] = { 30, 200, 2000, MAX_THREADS };
	begin(_i, 2 * PER_CENT);
	add_threads(sizes[_i / SEEDS], connection);
	script_run(4000);
	int64_t cost_ns = script_cost_ns;
	script_run(4000);
	ck_assert_double_eq_tol((double)(script_cost_ns - cost_ns) / (4 * SECOND_NS), 0.02,
				sizes[_i / SEEDS] < 200 ? 0.02 : 0.004);
	script_finish();
	assert_share(A, B);
	assert_nothing_is_missing();
}
END_TEST

START_TEST(threads_that_live_for_about_one_poll_show_all_of_their_lives)
{
	begin(_i, PER_CENT);
	const struct step *steps = SCRIPT({ SLEEP, A, 300 * MS }, { SLEEP, B, 9000 * MS });
	for (int i = 0; i < 20; i++) {
		add_threads(100, steps);
		script_run(20);
	}
	script_run(2000);
	script_finish();
	assert_share(A, B);
	assert_nothing_is_missing();
}
END_TEST

static int64_t polls_at(int site)
{
	int64_t polls = 0;
	for (const struct row *row = scripted.recording->rows; row; row = row->hh.next)
		polls += site_of(row) == site ? row->values.of[VALUE_COUNT] : 0;
	return polls;
}

START_TEST(a_thread_that_is_alone_in_its_kind_is_polled_more)
{
	enum { POOL = 900 };
	begin(_i, 2 * PER_CENT);
	script_add_thread(SCRIPT({ SLEEP, C, 3 * MS }, { SLEEP, D, 7 * MS }), true);
	add_threads(POOL, connection);
	script_run(20000);
	script_finish();
	/* The root of the pool's size. */
	ck_assert_double_eq_tol((double)(polls_at(C) + polls_at(D)) * POOL /
					(double)(polls_at(A) + polls_at(B)),
				30, 6);
	assert_share(A, B);
}
END_TEST

START_TEST(a_lone_thread_that_comes_with_a_crowd_has_true_shares)
{
	begin(_i, 2 * PER_CENT);
	add_threads(1000, connection);
	script_add_thread(SCRIPT({ SLEEP, C, 6 * MS }, { SLEEP, D, 17 * MS }), true);
	thread_set_name(thread_find(&scripted, FIRST_TID + 1000),
			(const char[WIRE_NAME_SIZE]){ "keeper" });
	script_run(5000);
	script_finish();
	double polls = (double)(polls_at(C) + polls_at(D)), truth = 6.0 / 23,
	       part = (double)recorded_us(C, ANY_STATE);
	ck_assert_double_gt(polls, 60);
	ck_assert_double_eq_tol(part / (part + (double)recorded_us(D, ANY_STATE)), truth,
				3 * sqrt(truth * (1 - truth) / polls));
}
END_TEST

START_TEST(a_sleep_that_is_no_longer_polled_is_not_counted_twice)
{
	begin(_i, PER_CENT);
	add_threads(500,
		    SCRIPT({ SLEEP, A, 1000 * MS }, { COMPUTE, E, 5 }, { SLEEP, B, 9000 * MS }));
	script_run(4000);
	script_finish();
	assert_share(A, B);
}
END_TEST

START_TEST(every_living_thread_is_in_the_file)
{
	begin(0, PER_CENT / 10);
	add_threads(MAX_THREADS, connection);
	script_run(1000);
	script_finish();
	static bool has_row[MAX_THREADS];
	for (const struct row *row = scripted.recording->rows; row; row = row->hh.next)
		has_row[row->key.tid - FIRST_TID] |= row->values.of[TIME_WALL] > 0;
	ck_assert_ptr_null(memchr(has_row, false, sizeof has_row));
}
END_TEST

START_TEST(a_few_threads_are_polled_in_every_round)
{
	begin(0, POLL_BUDGET_DEFAULT);
	add_threads(2, SCRIPT({ SLEEP, A, 1 * MS }, { SLEEP, B, 1 * MS }));
	script_run(10000);
	script_finish();
	ck_assert_int_eq(scripted.recording->thinned_polls, 0);
	ck_assert_int_gt(polls_at(A) + polls_at(B), 2 * 2400);
}
END_TEST

START_TEST(waits_for_a_cpu_stay_apart_from_sleeps)
{
	begin(_i, PER_CENT);
	add_threads(500, SCRIPT({ COMPUTE, C, 900 }, { QUEUE, C, 300 * MS }, { COMPUTE, C, 900 },
				{ SLEEP, A, 99 * MS }));
	script_run(20000);
	script_finish();
	double queued = (double)true_us(QUEUE, C);
	ck_assert_double_eq_tol((double)recorded_us(ANY_SITE, STATE_RUNNABLE) / queued, 1, 0.02);
	assert_nothing_is_missing();
}
END_TEST

START_TEST(a_collector_that_is_always_late_loses_only_precision)
{
	begin(0, POLL_BUDGET_UNLIMITED);
	add_threads(3, connection);
	for (int i = 0; i < 1000; i++) {
		script_stall(40 + random() % 60);
		script_run(1);
	}
	script_finish();
	assert_share(A, B);
	ck_assert_double_lt((double)marked_us(MARKER_NOT_SAMPLED),
			    0.01 * (double)recorded_us(ANY_SITE, ANY_STATE));
}
END_TEST

START_TEST(the_setting_is_read_as_typed)
{
	static const struct {
		const char *text;
		int64_t budget;
	} good[] = { { "5", 500 }, { "0.5", 50 },    { ".25%", 25 },
		     { "0", 0 },   { "100", 10000 }, { "2.500", 250 } };
	static const char *const bad[] = {
		"", ".", "%", "-1", "101", "1.2.3", "5%%", "0.001", "2,5", "99999999999999999999999"
	};
	int64_t budget;
	for (size_t i = 0; i < COUNT_OF(good); i++) {
		ck_assert_msg(poll_budget_parse(good[i].text, &budget), "%s", good[i].text);
		ck_assert_int_eq(budget, good[i].budget);
	}
	for (size_t i = 0; i < COUNT_OF(bad); i++)
		ck_assert_msg(!poll_budget_parse(bad[i], &budget), "%s", bad[i]);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_crowd_of_any_size_costs_the_budget_and_has_true_shares, 0,
			    4 * SEEDS);
	tcase_add_loop_test(tests, threads_that_live_for_about_one_poll_show_all_of_their_lives, 0,
			    SEEDS);
	tcase_add_loop_test(tests, a_thread_that_is_alone_in_its_kind_is_polled_more, 0, SEEDS);
	tcase_add_loop_test(tests, a_lone_thread_that_comes_with_a_crowd_has_true_shares, 0,
			    4 * SEEDS);
	tcase_add_loop_test(tests, a_sleep_that_is_no_longer_polled_is_not_counted_twice, 0, SEEDS);
	tcase_add_test(tests, every_living_thread_is_in_the_file);
	tcase_add_test(tests, a_few_threads_are_polled_in_every_round);
	tcase_add_loop_test(tests, waits_for_a_cpu_stay_apart_from_sleeps, 0, SEEDS);
	tcase_add_test(tests, a_collector_that_is_always_late_loses_only_precision);
	tcase_add_test(tests, the_setting_is_read_as_typed);
}
