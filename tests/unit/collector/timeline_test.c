/* From polls and ticks to slices, with scripted threads. Each test has a process of its own. */
#include "common/cleanup.h"
#include "daemon/collector/offcpu/round.h"
#include "daemon/collector/output/export.h"
#include "formats/profile/placement.h"
#include "tests/unit/collector/script.h"
#include "tests/unit/suite.h"

#include <math.h>

enum { A, B, C, D };
enum { MS = 1000 };
enum { CLOSE_MS = 9 }; /* A round of the longest, and the rest of a period. */

static struct profile *exported(int64_t length_ms)
{
	struct recording *recording = scripted.recording;
	recording->start_unix_ns = recording->start_ns = SCRIPT_START_NS;
	recording->end_ns = SCRIPT_START_NS + length_ms * MILLISECOND_NS;
	recording->has_wall = true;
	return export_profile(recording);
}

static struct interval between(int64_t from_ms, int64_t to_ms)
{
	return (struct interval){ SCRIPT_START_NS + from_ms * MILLISECOND_NS,
				  SCRIPT_START_NS + to_ms * MILLISECOND_NS };
}

/* The time of one site's slices in a stretch, in one state or in any. */
static double laid_ms(int site, int state, int64_t from_ms, int64_t to_ms)
{
	const struct row_timeline *timeline = &scripted.recording->timeline;
	int64_t sum = 0;
	ARRAY_FOREACH(slice, timeline->slices) {
		const struct row *row = timeline->rows.items[slice->sample];
		if ((site == ANY_SITE || site_of(row) == site) &&
		    (state == ANY_STATE || row->key.state == state))
			sum += MAX(0, interval_length(interval_overlap(slice->when,
								       between(from_ms, to_ms))));
	}
	return (double)sum / MILLISECOND_NS;
}

static void assert_fills(int site, int state, int64_t from_ms, int64_t to_ms)
{
	ck_assert_double_eq_tol(laid_ms(site, state, from_ms + CLOSE_MS, to_ms - CLOSE_MS),
				(double)(to_ms - from_ms - 2 * CLOSE_MS), 0.001);
}

static size_t long_waits(const struct profile *profile, int64_t least_ms, struct interval *last)
{
	size_t count = 0;
	ARRAY_FOREACH(slice, profile->timeline->slices) {
		if (slice->flags & SLICE_ONE_WAIT &&
		    interval_length(slice->when) >= least_ms * MILLISECOND_NS) {
			*last = slice->when;
			count++;
		}
	}
	return count;
}

static void assert_is_at(struct interval found, int64_t from_ms, int64_t to_ms)
{
	ck_assert_int_le(llabs(found.start_ns - between(from_ms, to_ms).start_ns),
			 CLOSE_MS * MILLISECOND_NS);
	ck_assert_int_le(llabs(found.end_ns - between(from_ms, to_ms).end_ns),
			 CLOSE_MS * MILLISECOND_NS);
}

START_TEST(phases_follow_each_other_where_they_happened)
{
	script_add_thread(SCRIPT({ COMPUTE, A, 530 * MS }, { SLEEP, B, 310 * MS },
				 { COMPUTE, C, 220 * MS }, { QUEUE, C, 170 * MS },
				 { COMPUTE, C, 90 * MS }, { SLEEP, D, 2000 * MS }),
			  true);
	script_run(2000);
	script_finish();
	assert_fills(A, STATE_COMPUTING, 0, 530);
	assert_fills(B, ANY_STATE, 530, 840);
	assert_fills(C, ANY_STATE, 840, 1320);
	ck_assert_double_eq_tol(laid_ms(C, STATE_COMPUTING, 840, 1060), 220, CLOSE_MS);
	assert_fills(C, STATE_RUNNABLE, 1060, 1230);
	assert_fills(D, ANY_STATE, 1320, 2000);
	assert_fills(ANY_SITE, ANY_STATE, 0, 2000);
}
END_TEST

START_TEST(one_long_wait_is_told_from_many_short_ones_at_its_line)
{
	static struct step steps[2002];
	for (int i = 0; i < 2000; i++)
		steps[i] = i % 2 ? (struct step){ COMPUTE, A, 10 } : (struct step){ SLEEP, B, 990 };
	steps[2000] = (struct step){ SLEEP, B, 200 * MS };
	script_add_thread(steps, true);
	script_run(2000);
	script_finish();
	AUTO(profile_release) struct profile *profile = exported(2000);
	struct interval wait = { 0 };
	ck_assert_uint_eq(long_waits(profile, 20, &wait), 1);
	assert_is_at(wait, 1000, 1200);
}
END_TEST

START_TEST(a_late_poll_makes_no_long_wait)
{
	script_add_thread(SCRIPT({ SLEEP, B, 990 }, { COMPUTE, A, 10 }), true);
	for (int i = 0; i < 20; i++) {
		script_run(100);
		script_stall(40);
	}
	script_finish();
	AUTO(profile_release) struct profile *profile = exported(2800);
	ck_assert_uint_eq(long_waits(profile, 20, &(struct interval){ 0 }), 0);
}
END_TEST

START_TEST(a_sleeper_is_one_slice_however_it_is_polled)
{
	enum { MANY = 200 };
	const struct step *sleeper = SCRIPT({ SLEEP, A, 100000 * MS });
	for (int i = 0; i < MANY; i++)
		script_add_thread(sleeper, true);
	script_run(30000);
	script_finish();
	AUTO(profile_release) struct profile *profile = exported(30000);
	ck_assert_uint_eq(long_waits(profile, 29900, &(struct interval){ 0 }), MANY);
	ck_assert_uint_le(profile->timeline->slices.count, 2 * MANY);
}
END_TEST

START_TEST(a_pause_and_time_without_polls_are_gaps)
{
	scripted.has_wall = _i;
	script_add_thread(SCRIPT({ COMPUTE, A, 700 * MS }, { SLEEP, B, 300 * MS }), true);
	for (int part = 0; part < 3; part++) {
		round_set_paused(&scripted, part == 1);
		script_run(1000);
	}
	script_finish();
	assert_fills(A, STATE_COMPUTING, 2000, 2700);
	ck_assert_double_eq(laid_ms(ANY_SITE, ANY_STATE, 1000 + CLOSE_MS, 2000 - CLOSE_MS), 0);
	ck_assert_double_eq(laid_ms(ANY_SITE, ANY_STATE, 720, 980), _i ? 260 : 0);
}
END_TEST

static int64_t wall_of(const struct profile *profile)
{
	int64_t sum = 0;
	ARRAY_FOREACH(sample, profile->samples)
		sum += sample->values[TIME_WALL];
	return sum;
}

START_TEST(each_stretch_of_a_mixed_life_has_its_own_length)
{
	script_add_thread(SCRIPT({ COMPUTE, A, 1130 }, { QUEUE, A, 2310 }, { COMPUTE, C, 470 },
				 { SLEEP, B, 2170 }, { QUEUE, B, 830 }),
			  true);
	script_run(10000);
	script_finish();
	int64_t sum = 0;
	for (int64_t from = 0; from < 10000; from += 500) {
		AUTO(profile_release) struct profile *part = exported(10000);
		profile_cut(&part, between(from, from + 500));
		ck_assert_double_eq_tol((double)wall_of(part) / MILLISECOND_NS, 500, 2 * CLOSE_MS);
		sum += wall_of(part);
	}
	AUTO(profile_release) struct profile *whole = exported(10000);
	ck_assert_int_eq(sum, wall_of(whole));
}
END_TEST

START_TEST(hours_take_the_memory_of_minutes_and_keep_their_stalls)
{
	enum { ROUNDS = 100000, MINUTES = 80, CYCLE_MS = 3 * ROUNDS + 400 };
	static struct step steps[2 * ROUNDS + 4];
	for (int i = 0; i < 2 * ROUNDS; i++)
		steps[i] =
			i % 2 ? (struct step){ COMPUTE, A, 1000 } : (struct step){ SLEEP, B, 2000 };
	steps[2 * ROUNDS] = (struct step){ SLEEP, B, 200 * MS };
	steps[2 * ROUNDS + 1] = (struct step){ COMPUTE, C, 200 * MS };
	script_add_thread(steps, true);
	script_run(10 * 60000);
	size_t early = scripted.recording->timeline.slices.capacity;
	script_run((MINUTES - 10) * 60000);
	script_finish();
	ck_assert_uint_eq(scripted.recording->timeline.slices.capacity, early);
	ck_assert_uint_le(scripted.recording->timeline.slices.count, MOST_SLICES);

	AUTO(profile_release) struct profile *profile = exported(MINUTES * 60000);
	ck_assert_int_ge(profile->timeline->step_ns, 32 * MILLISECOND_NS);
	ck_assert_uint_eq(long_waits(profile, 150, &(struct interval){ 0 }),
			  MINUTES * 60000 / CYCLE_MS);
	assert_fills(C, STATE_COMPUTING, CYCLE_MS - 200, CYCLE_MS);
	/* Four standard errors of a third, seen once a step. */
	double draws = 250000 * MILLISECOND_NS / (double)profile->timeline->step_ns;
	ck_assert_double_eq_tol(laid_ms(A, ANY_STATE, 0, 250000) / 250000, 1.0 / 3,
				4 * sqrt(2.0 / 9 / draws));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, script_begin, NULL);
	tcase_add_test(tests, phases_follow_each_other_where_they_happened);
	tcase_add_test(tests, one_long_wait_is_told_from_many_short_ones_at_its_line);
	tcase_add_test(tests, a_late_poll_makes_no_long_wait);
	tcase_add_test(tests, a_sleeper_is_one_slice_however_it_is_polled);
	tcase_add_loop_test(tests, a_pause_and_time_without_polls_are_gaps, 0, 2);
	tcase_add_test(tests, each_stretch_of_a_mixed_life_has_its_own_length);
	tcase_add_test(tests, hours_take_the_memory_of_minutes_and_keep_their_stalls);
}
