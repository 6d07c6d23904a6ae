/* What a merge makes of heaps, and of their charts. */
#include "common/cleanup.h"
#include "formats/profile/heap.h"
#include "formats/profile/memory_chart.h"
#include "formats/profile/merge.h"
#include "tests/unit/suite.h"

#define MINUTE_NS (60 * SECOND_NS)

struct window {
	const char *service; /* NULL for a run. */
	int minute;
	int64_t in_use, peak;
};

static struct profile *make_window(struct window window)
{
	struct profile *profile = profile_create();
	for (enum heap_type type = 0; type < HEAP_TYPES; type++)
		profile_add_type(profile, heap_types[type].name, heap_types[type].unit);
	if (window.service)
		profile_add_comment(profile, "service=%s", window.service);
	profile->start_unix_ns = window.minute * MINUTE_NS;
	profile->duration_ns = MINUTE_NS;
	struct interval whole = { profile->start_unix_ns, profile->start_unix_ns + MINUTE_NS };
	profile->timeline = timeline_create(whole, MILLISECOND_NS);
	AUTO(memory_chart_free) struct memory_chart chart = { 0 };
	for (int64_t time_ns = 0; time_ns < MINUTE_NS; time_ns += 10 * MILLISECOND_NS)
		memory_chart_add(&chart, time_ns, (struct memory_level){ window.in_use << 10, 0 });
	profile_add_memory_chart(profile, &chart, 0);
	int64_t values[] = { 1, 1, 1, window.in_use, window.peak };
	profile_add_sample(profile, &(struct sample){ .values = values });
	return profile;
}

static struct profile *merge_all(const struct window *windows, size_t count, size_t first)
{
	struct profile *merged = make_window(windows[first]);
	struct profile_merger *merger = profile_merger_create(merged);
	for (size_t i = 1; i < count; i++) {
		AUTO(profile_release)
		struct profile *next = make_window(windows[(first + i) % count]);
		struct error err;
		ck_assert(profile_merger_add(merger, next, &err));
	}
	profile_merger_free(merger);
	return merged;
}

START_TEST(windows_in_any_order_give_the_last_level_and_the_highest_peak)
{
	static const struct window windows[] = { { "a", 1, 1, 2 },	 { "a", 2, 3, 9 },
						 { "a", 3, 4, 5 },	 { "b", 1, 10, 20 },
						 { "b", 1, 100, 200 },	 { NULL, 1, 1000, 1000 },
						 { NULL, 2, 1000, 1000 } };
	AUTO(profile_release) struct profile *merged = merge_all(windows, COUNT_OF(windows), _i);
	const int64_t *values = merged->samples.items[0].values;
	ck_assert_int_eq(values[HEAP_ALLOC_SPACE], COUNT_OF(windows));
	ck_assert_int_eq(values[HEAP_INUSE_SPACE], 2114);
	ck_assert_int_eq(values[HEAP_PEAK_SPACE], 2229);
}
END_TEST

START_TEST(charts_that_follow_each_other_do_not_add_up_where_they_meet)
{
	static const struct window windows[] = { { "a", 1, 5, 5 }, { "a", 2, 7, 7 } };
	AUTO(profile_release) struct profile *merged = merge_all(windows, COUNT_OF(windows), 0);
	AUTO_FREE struct memory_level *levels = profile_memory_levels(merged, 3);
	ck_assert_int_eq(levels[0].heap >> 10, 5);
	ck_assert_int_eq(levels[1].heap >> 10, 7);
	ck_assert_int_eq(levels[2].heap >> 10, 7);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, windows_in_any_order_give_the_last_level_and_the_highest_peak, 0,
			    7);
	tcase_add_test(tests, charts_that_follow_each_other_do_not_add_up_where_they_meet);
}
