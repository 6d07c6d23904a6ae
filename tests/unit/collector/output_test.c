/* A private collector's file: writers that die, checkpoints in parts, and rows past the limit. */
#include "common/cleanup.h"
#include "common/os/event_loop.h"
#include "common/protocol/markers.h"
#include "daemon/collector/aggregate/folding.h"
#include "daemon/collector/aggregate/state.h"
#include "daemon/collector/output/writer.h"
#include "tests/unit/suite.h"

#include <signal.h>

static void add_row(struct recording *recording, struct origin *origin, uint32_t tid, int64_t count)
{
	AUTO_STACK struct stack *stack = stack_of_marker(MARKER_KERNEL);
	struct row_key key = {
		.stack = stack, .origin = origin, .tid = tid, .state = STATE_COMPUTING
	};
	recording_add_row(recording, &key, time_values(key.state, count, 1000 * count),
			  (struct interval){ 0 });
}

static int64_t total_of(const struct recording *recording)
{
	int64_t total = 0;
	for (const struct row *row = recording->rows; row; row = row->hh.next)
		total += row->values.of[TIME_WALL];
	return total;
}

static void die_so_often(void *times, const struct profile *profile, struct write_result *result)
{
	if (result->deaths < *(int *)times)
		raise(SIGKILL);
	result->size = profile->samples.items[0].values[0];
}

static struct write_result outcome;

static void keep_outcome(void *unused, const struct write_result *result)
{
	(void)unused;
	outcome = *result;
}

START_TEST(a_writer_that_dies_is_replaced_twice)
{
	struct error err;
	ck_assert(loop_open(&err));
	struct recording *recording = recording_create();
	struct origin *origin = origin_create(1, "app", "");
	add_row(recording, origin, 1, 7);
	origin_release(origin);
	writer_submit((struct write_job){ .recording = recording,
					  .deliver = die_so_often,
					  .on_done = keep_outcome,
					  .context = &_i });
	while (!writer_is_idle())
		loop_turn(INT64_MAX);
	ck_assert_int_eq(outcome.size, _i < 3 ? 7 : 0);
	ck_assert_int_eq(strstr(outcome.failure.message, "died") != NULL, _i == 3);
}
END_TEST

START_TEST(a_checkpoint_has_all_or_what_was_gained)
{
	struct recording *recording = recording_create();
	struct origin *origin = origin_create(1, "app", "");
	const int64_t expected[] = { 3000, 3000, 9000 };
	for (int round = 0; round < 3; round++) {
		add_row(recording, origin, 1, 1);
		add_row(recording, origin, 2 + round, 2);
		struct recording *part = recording_checkpoint(recording, round != 1);
		ck_assert_int_eq(total_of(part), expected[round]);
		recording_free(part);
	}
	origin_release(origin);
	recording_free(recording);
}
END_TEST

START_TEST(threads_that_never_repeat_are_folded_and_those_that_last_are_not)
{
	enum { BRIEF_THREADS = 450000 };
	struct recording *recording = recording_create();
	struct origin *origin = origin_create(1, "app", "");
	add_row(recording, origin, 1, 500);
	ck_assert(!folding_bound_rows(recording));
	for (uint32_t tid = 2; tid < 2 + BRIEF_THREADS; tid++)
		add_row(recording, origin, tid, 1);
	ck_assert(folding_bound_rows(recording));
	ck_assert_uint_eq(HASH_COUNT(recording->rows), 2);
	ck_assert_int_eq(recording->rows->key.tid, 1);
	ck_assert_str_eq(((struct row *)recording->rows->hh.next)->key.thread, MARKER_OTHER);
	ck_assert_int_eq(total_of(recording), INT64_C(1000) * (500 + BRIEF_THREADS));
	ck_assert(recording_has_comment(recording, "warning"));
	origin_release(origin);
	recording_free(recording);
}
END_TEST

START_TEST(no_warning_is_dropped_unsaid)
{
	struct recording *recording = recording_create();
	for (int i = 0; i < 1500; i++) {
		AUTO_FREE char *text = xasprintf("number %d", i);
		recording_comment(recording, "warning", text);
	}
	recording_comment(recording, "hz", "250");
	ck_assert_str_eq(recording->comments.items[999], "warning=number 999");
	ck_assert(strstr(recording->comments.items[1000], "the later ones are left out"));
	ck_assert_str_eq(recording->comments.items[1001], "hz=250");
	recording_free(recording);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_writer_that_dies_is_replaced_twice, 0, 4);
	tcase_add_test(tests, a_checkpoint_has_all_or_what_was_gained);
	tcase_add_test(tests, threads_that_never_repeat_are_folded_and_those_that_last_are_not);
	tcase_add_test(tests, no_warning_is_dropped_unsaid);
}
