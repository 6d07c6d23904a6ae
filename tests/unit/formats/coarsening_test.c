/* Slices of made-up samples. Sample N is of track N / 4, and its one frame is N % 4. */
#include "common/cleanup.h"
#include "formats/profile/slices.h"
#include "tests/unit/suite.h"

enum { PERIOD = 4, KINDS = 4, MOST_TRACKS = 20000, BUDGET = 10000 };

static uint32_t track_of[KINDS * MOST_TRACKS];
static slice_list slices;
static int64_t step;

static uint64_t frame_at(const void *context, uint32_t sample, uint32_t level)
{
	(void)context;
	return level ? 0 : 1 + sample % KINDS;
}

static void add(uint32_t track, uint32_t kind, int64_t start, int64_t length, uint32_t flags)
{
	struct sample_source source = { NULL, track_of, MOST_TRACKS, frame_at, PERIOD };
	if (slices.count == BUDGET)
		slices_coarsen(&slices, &source, BUDGET / 2, &step);
	track_of[KINDS * track + kind] = track;
	ARRAY_PUSH(slices,
		   (struct slice){ { start, start + length }, KINDS * track + kind, flags, 0 });
}

static int64_t time_of(uint32_t kind, struct interval stretch)
{
	int64_t sum = 0;
	ARRAY_FOREACH(slice, slices)
		if (slice->sample % KINDS == kind)
			sum += MAX(0, interval_length(interval_overlap(slice->when, stretch)));
	return sum;
}

START_TEST(stalls_far_shorter_than_a_step_outlast_a_long_run)
{
	enum { LENGTH = 4000000, STALL = 100, WAIT = 60 };
	const struct interval stall = { 40000, 40000 + STALL }, wait = { 80000, 80000 + WAIT };
	for (int64_t time = 0; time < LENGTH; time += time == wait.start_ns ? WAIT : PERIOD) {
		bool is_stall = time >= stall.start_ns && time < stall.end_ns;
		if (time == wait.start_ns)
			add(0, 0, time, WAIT, SLICE_ONE_WAIT);
		else
			add(0, is_stall ? 2 : scramble(time) % 2, time, PERIOD, 0);
	}
	ck_assert_int_gt(step, 4 * STALL);
	ck_assert_int_eq(time_of(2, stall), STALL);
	ck_assert_int_eq(time_of(2, (struct interval){ 0, LENGTH }), STALL);
	size_t waits = 0;
	ARRAY_FOREACH(slice, slices)
		waits += slice->flags & SLICE_ONE_WAIT && slice->when.start_ns == wait.start_ns &&
			 slice->when.end_ns == wait.end_ns;
	ck_assert_uint_eq(waits, 1);
	ck_assert_int_eq(time_of(0, (struct interval){ 0, LENGTH }) +
				 time_of(1, (struct interval){ 0, LENGTH }),
			 LENGTH - STALL);
}
END_TEST

START_TEST(more_threads_than_the_budget_leave_the_lasting_one)
{
	for (uint32_t track = 1; track < MOST_TRACKS; track++) {
		add(0, track % 2, 8 * (int64_t)track, 8, 0);
		add(track, 2, 8 * (int64_t)track, PERIOD, 0);
	}
	struct interval whole = { 0, 8 * MOST_TRACKS };
	ck_assert_int_eq(time_of(0, whole) + time_of(1, whole), 8 * (MOST_TRACKS - 1));
	ck_assert_int_le(step, 64);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, stalls_far_shorter_than_a_step_outlast_a_long_run);
	tcase_add_test(tests, more_threads_than_the_budget_leave_the_lasting_one);
}
