/* Markers serve as stacks here. Times are in milliseconds. */
#include "common/protocol/markers.h"
#include "daemon/collector/account/account.h"
#include "daemon/collector/aggregate/state.h"
#include "tests/unit/suite.h"

#include <sys/syscall.h>

enum { PERIOD = 4 };

static struct recording *recording;
static struct account account;
static int64_t preemptions = -1;

static void begin_thread(uint32_t tid)
{
	static struct origin *origin;
	origin = origin ? origin : origin_create(1, "program", "");
	account = (struct account){ .period_ns = PERIOD * MILLISECOND_NS,
				    .has_wall = true,
				    .recording = recording,
				    .key = { .origin = origin, .tid = tid } };
}

static void set_up(void)
{
	recording = recording_create();
	begin_thread(1);
}

static void observe(const char *name, int state, int count)
{
	AUTO_STACK struct stack *stack = stack_of_marker(name);
	for (int i = 0; i < count; i++)
		account_add(&account,
			    entry_of(stack, state, 1, PERIOD * MILLISECOND_NS, moment(0)));
}

static void reconcile(int64_t life, int64_t cpu, int64_t sleeps, enum reconcile_reason reason)
{
	account_reconcile(&account,
			  &(struct totals){ life * MILLISECOND_NS, life * MILLISECOND_NS,
					    cpu * MILLISECOND_NS, sleeps, preemptions,
					    20 * MICROSECOND_NS, false },
			  reason);
}

static int64_t recorded(const char *name, int state)
{
	short_threads_reconcile(&recording->short_threads, &recording->rows, 0);
	int64_t sum = 0;
	for (const struct row *row = recording->rows; row; row = row->hh.next)
		if (row->key.stack->frames[0] == marker_frame(name) && row->key.state == state)
			sum += row->values.of[TIME_WALL];
	return (sum + MILLISECOND_NS / 2) / MILLISECOND_NS;
}

START_TEST(the_clocks_set_the_totals_and_the_samples_the_shares)
{
	observe("a", STATE_COMPUTING, 30);
	observe("b", STATE_COMPUTING, 10);
	observe("c", SYS_read, 20);
	observe("d", SYS_futex, 80);
	account_add_waits(&account, 30 * MILLISECOND_NS, 40 * MILLISECOND_NS);
	reconcile(770, 200, -1, RECONCILE_FINAL);
	ck_assert_int_eq(recorded("a", STATE_COMPUTING), 150);
	ck_assert_int_eq(recorded("b", STATE_COMPUTING), 50);
	ck_assert_int_eq(recorded("a", STATE_RUNNABLE), 30);
	ck_assert_int_eq(recorded("d", STATE_RUNNABLE), 30);
	ck_assert_int_eq(recorded("c", SYS_read), 100);
	ck_assert_int_eq(recorded("d", SYS_futex), 400);
}
END_TEST

START_TEST(time_that_no_sample_stands_for_gets_a_marker)
{
	observe("a", STATE_COMPUTING, 5);
	account.lacks_stacks = true;
	reconcile(1000, 600, -1, RECONCILE_FINAL);
	ck_assert_int_eq(recorded("a", STATE_COMPUTING), 20);
	ck_assert_int_eq(recorded(MARKER_NOT_SAMPLED, STATE_COMPUTING), 580);
	ck_assert_int_eq(recorded(MARKER_NO_STACK, STATE_BLOCKED), 400);
}
END_TEST

START_TEST(one_poll_does_not_take_a_long_absence_of_the_collector)
{
	observe("a", SYS_read, 1);
	reconcile(2004, 0, -1, RECONCILE_FINAL);
	ck_assert_int_eq(recorded("a", SYS_read), 4);
	ck_assert_int_eq(recorded(MARKER_NOT_SAMPLED, STATE_BLOCKED), 2000);
}
END_TEST

START_TEST(a_long_system_call_gets_its_time_when_it_returns)
{
	observe("a", STATE_COMPUTING, 10);
	for (int life = 400; life < 1000; life += 100)
		reconcile(life, life, 0, RECONCILE_ROUTINE);
	observe("b", STATE_RUNNING_SYSTEM_CALL, 240);
	reconcile(1000, 1000, 0, RECONCILE_FINAL);
	ck_assert_int_eq(recorded("a", STATE_COMPUTING), 40);
	ck_assert_int_eq(recorded("b", STATE_RUNNING_SYSTEM_CALL), 960);
}
END_TEST

START_TEST(stolen_time_is_not_given_to_a_later_sleep)
{
	observe("a", STATE_COMPUTING, 200);
	reconcile(1000, 800, 0, RECONCILE_ROUTINE);
	observe("b", SYS_read, 5);
	reconcile(1020, 800, 1, RECONCILE_FINAL);
	ck_assert_int_eq(recorded("a", STATE_RUNNABLE), 200);
	ck_assert_int_eq(recorded("b", SYS_read), 20);
}
END_TEST

START_TEST(sleeps_take_the_cpu_time_that_ticks_missed_up_to_their_cost)
{
	observe("work", STATE_COMPUTING, 50);
	observe("nap", SYS_nanosleep, 170);
	reconcile(1000, 300, _i ? 2000 : 9000, RECONCILE_FINAL);
	ck_assert_int_eq(recorded("nap", STATE_RUNNING_SYSTEM_CALL), _i ? 40 : 100);
	ck_assert_int_eq(recorded("work", STATE_COMPUTING), _i ? 260 : 200);
}
END_TEST

START_TEST(brief_threads_add_up_together)
{
	for (uint32_t tid = 2; tid < 402; tid++) {
		begin_thread(tid);
		observe(tid % 32 ? "a" : "b", STATE_COMPUTING, tid % 8 == 0);
		observe("c", SYS_read, tid % 5 == 0);
		reconcile(3, 1, 1, RECONCILE_FINAL);
	}
	ck_assert_int_eq(recorded("a", STATE_COMPUTING), 304);
	ck_assert_int_eq(recorded("b", STATE_COMPUTING), 96);
	ck_assert_int_eq(recorded("c", SYS_read), 800);
	ck_assert_uint_eq(HASH_COUNT(recording->rows), 50 + 80);
}
END_TEST

START_TEST(naps_that_most_polls_miss_add_up_together)
{
	for (uint32_t tid = 2; tid < 102; tid++) {
		begin_thread(tid);
		observe("a", STATE_COMPUTING, 15);
		observe("c", SYS_read, tid % 2 == 0);
		reconcile(62, 60, 1, RECONCILE_FINAL);
	}
	ck_assert_int_eq(recorded("c", SYS_read), 200);
	ck_assert_int_eq(recorded(MARKER_NOT_SAMPLED, STATE_BLOCKED), 0);
}
END_TEST

START_TEST(a_few_long_waits_after_waking_do_not_set_the_length_of_all_sleeps)
{
	for (uint32_t tid = 2; tid < 402; tid++) {
		begin_thread(tid);
		observe("a", STATE_COMPUTING, tid % 4 == 0);
		observe("c", SYS_read, tid % 4 == 1);
		preemptions = tid % 20 ? 4 : 0;
		reconcile(preemptions ? 7 : 8, 1, 1, RECONCILE_FINAL);
	}
	preemptions = -1;
	ck_assert_int_eq(recorded("a", STATE_RUNNABLE), 380 * 4);
}
END_TEST

START_TEST(a_brief_threads_preemption_is_not_taken_for_sleep)
{
	for (uint32_t tid = 2; tid < 402; tid++) {
		begin_thread(tid);
		observe("a", STATE_COMPUTING, tid % 4 == 0);
		observe("c", SYS_read, tid % 3 == 0);
		preemptions = tid % 10 == 0;
		reconcile(3 + 5 * preemptions, 1, 1, RECONCILE_FINAL);
	}
	preemptions = -1;
	/* What the polls did not find asleep was a wait for a CPU. */
	ck_assert_int_eq(recorded("c", SYS_read), 532);
	ck_assert_int_eq(recorded("c", STATE_RUNNABLE), 800 - 532);
	ck_assert_int_eq(recorded("a", STATE_RUNNABLE), 200);
}
END_TEST

START_TEST(memory_follows_stacks_not_samples)
{
	for (int life = 400; life <= 400000; life += 400) {
		observe("a", STATE_COMPUTING, 100);
		reconcile(life, life, 0, RECONCILE_ROUTINE);
		ck_assert_uint_le(account.entries.count, 0);
	}
	ck_assert_uint_eq(HASH_COUNT(recording->rows), 1);
	ck_assert_int_eq(recorded("a", STATE_COMPUTING), 400000);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, NULL);
	tcase_add_test(tests, the_clocks_set_the_totals_and_the_samples_the_shares);
	tcase_add_test(tests, time_that_no_sample_stands_for_gets_a_marker);
	tcase_add_test(tests, one_poll_does_not_take_a_long_absence_of_the_collector);
	tcase_add_test(tests, a_long_system_call_gets_its_time_when_it_returns);
	tcase_add_test(tests, stolen_time_is_not_given_to_a_later_sleep);
	tcase_add_loop_test(tests, sleeps_take_the_cpu_time_that_ticks_missed_up_to_their_cost, 0,
			    2);
	tcase_add_test(tests, brief_threads_add_up_together);
	tcase_add_test(tests, naps_that_most_polls_miss_add_up_together);
	tcase_add_test(tests, a_few_long_waits_after_waking_do_not_set_the_length_of_all_sleeps);
	tcase_add_test(tests, a_brief_threads_preemption_is_not_taken_for_sleep);
	tcase_add_test(tests, memory_follows_stacks_not_samples);
}
