#include "common/cleanup.h"
#include "common/clock.h"
#include "common/os/memfd.h"
#include "daemon/service/push/parts.h"
#include "daemon/service/push/spool.h"
#include "formats/pprof/pprof.h"
#include "tests/unit/suite.h"

#define MINUTE_NS (60 * SECOND_NS)

/* Sample N has a stack of its own, N + 1 ns of wall time, and CPU time if N is even. */
static struct profile *make_window(uint32_t count)
{
	struct profile *window = profile_create();
	profile_add_type(window, "cpu", "nanoseconds");
	profile_add_type(window, "wall", "nanoseconds");
	window->default_type = 1;
	uint32_t function = profile_add_function(window, &(struct function){ .name = "f" });
	const struct label labels[] = { { .key = "thread", .text = "worker 12" },
					{ .key = "tid", .number = 5 },
					{ .key = "a.b", .text = "c" } };
	for (uint32_t i = 0; i < count; i++) {
		uint32_t location = profile_add_location(
			window, &(struct location){ i, PROFILE_NO_MAPPING, function, 1 });
		int64_t values[] = { i % 2 == 0, i + 1 };
		profile_add_sample(
			window, &(struct sample){ &location, labels, values, 1, COUNT_OF(labels) });
	}
	return window;
}

START_TEST(parts_add_up_and_are_the_same_each_time)
{
	enum { COUNT = PUSH_MAX_SAMPLES + 2 };
	AUTO(profile_release) struct profile *window = make_window(COUNT);
	AUTO(profile_release) struct profile *twin = make_window(COUNT);
	AUTO(push_parts_free) push_parts parts = push_parts_make(window, SECOND_NS);
	AUTO(push_parts_free) push_parts again = push_parts_make(twin, SECOND_NS);
	ck_assert_uint_eq(parts.count, 3);
	ck_assert_uint_eq(again.count, 3);
	int64_t totals[3] = { 0 };
	for (size_t i = 0; i < COUNT_OF(totals); i++) {
		struct bytes body = parts.items[i].body;
		ck_assert_uint_eq(body.size, again.items[i].body.size);
		ck_assert_mem_eq(body.data, again.items[i].body.data, body.size);
		AUTO(profile_release) struct profile *part = NULL;
		struct error err;
		ck_assert(pprof_decode(body, &part, &err));
		ck_assert_str_eq(part->types.items[1].name, i == 0 ? "cpu" : "wall");
		ck_assert_int_eq(part->start_unix_ns, SECOND_NS + (i == 2) * MILLISECOND_NS);
		ck_assert_uint_eq(part->samples.items[0].label_count, 2);
		ARRAY_FOREACH(sample, part->samples)
			totals[i] += sample->values[1];
	}
	ck_assert_int_eq(totals[0], COUNT / 2);
	ck_assert_int_eq(totals[1] + totals[2], (int64_t)COUNT * (COUNT + 1) / 2);
}
END_TEST

static char store[] = "/tmp/sleepy-test-XXXXXX";

static void enter_spool(void)
{
	struct error err;
	ck_assert(mkdtemp(store) && spool_enter(store, &err));
}

static void remove_spool(void)
{
	spool_tidy(0);
	ck_assert(chdir(store) == 0 && rmdir(".push") == 0 && rmdir(store) == 0);
}

static void add(uid_t uid, int64_t start_unix_ns, int64_t duration_ns, off_t size)
{
	AUTO_CLOSE int file = memory_file_create();
	AUTO_FREE uint8_t *zeros = xcalloc(size, 1);
	struct window window = { .user.uid = uid,
				 .service = "app",
				 .start_unix_ns = start_unix_ns,
				 .end_unix_ns = start_unix_ns + duration_ns,
				 .file = file };
	struct error err;
	ck_assert(memory_file_fill(file, (struct bytes){ zeros, size }, &err) &&
		  spool_add(&window, &err));
}

START_TEST(a_full_spool_costs_its_heaviest_user_the_oldest_windows)
{
	enter_spool();
	int64_t start = clock_ns(CLOCK_REALTIME) - 10 * MINUTE_NS;
	add(1, start, 1, 100000);
	for (int i = 1; i <= 4; i++)
		add(2, start + i, 1, 100000);
	struct spool_census census = spool_tidy(350000);
	ck_assert(census.waiting == 3 && census.evicted == 2 && census.untimely == 0);
	spool_entries left = spool_list();
	ck_assert(left.count == 3 && left.items[0].uid == 1);
	ck_assert_int_eq(left.items[1].start_unix_ns, start + 3);
	free(left.items);
	remove_spool();
}
END_TEST

START_TEST(a_window_of_hours_is_timely_when_it_ends)
{
	enter_spool();
	int64_t start = clock_ns(CLOCK_REALTIME) - 180 * MINUTE_NS;
	add(1, start, 180 * MINUTE_NS, 10);
	add(1, start, MINUTE_NS, 10);
	struct spool_census census = spool_tidy(INT64_MAX);
	ck_assert(census.waiting == 1 && census.untimely == 1);
	remove_spool();
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, parts_add_up_and_are_the_same_each_time);
	tcase_add_test(tests, a_full_spool_costs_its_heaviest_user_the_oldest_windows);
	tcase_add_test(tests, a_window_of_hours_is_timely_when_it_ends);
}
