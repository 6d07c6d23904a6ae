/* A client whose call table the test fills, rightly and wrongly. */
#include "common/cleanup.h"
#include "common/clock.h"
#include "common/os/procfs.h"
#include "common/protocol/call_table.h"
#include "daemon/collector/instrument/call_counts.h"
#include "daemon/collector/output/export.h"
#include "tests/unit/suite.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>

enum { TID = 7, ROOT = 1, OUTER = 2, INNER = 3, PATH_COUNT = 4 };

static struct call_table *table;
static struct process process;
static struct call_counts *counts;
static int table_fd;

static void add_import(uint32_t index, const char *name)
{
	uint32_t offset = 16 * index;
	memcpy(table->names + offset, name, strlen(name));
	table->probes[index] = (struct call_probe){ CALL_PROBE_IMPORT, offset, { 0, 0x1000 } };
}

/* Two aliases of one address, the second called by the first. */
static void set_up(void)
{
	table_fd = memfd_create("table", 0);
	ck_assert(ftruncate(table_fd, sizeof *table) == 0);
	table = mmap(NULL, sizeof *table, PROT_READ | PROT_WRITE, MAP_SHARED, table_fd, 0);
	table->header = (struct call_header){ .modes = CALL_MODE_IMPORTS,
					      .path_count = PATH_COUNT,
					      .probe_count = 3,
					      .thread_count = 2,
					      .stopped_at = 1000 };
	table->threads[1].tid = TID;
	add_import(1, "outer");
	add_import(2, "_Z5innerv");
	table->paths[ROOT].step = (struct call_step){ CALL_PATH_THREAD, 0, 1, ROOT, { 0, 0 } };
	table->paths[OUTER] =
		(struct call_path){ { CALL_PATH_CALL, ROOT, 1, OUTER, { 0, 0 } }, 2, 50 };
	table->paths[INNER] =
		(struct call_path){ { CALL_PATH_CALL, OUTER, 2, INNER, { 0, 0 } }, 9, 30 };
	process = (struct process){ .uid = geteuid(),
				    .recording = recording_create(),
				    .origin = origin_create(TID, "program", "") };
}

static void tear_down(void)
{
	call_counts_reconcile(counts, 0, true);
	call_counts_free(TAKE(counts));
	origin_release(process.origin);
	recording_free(process.recording);
	munmap(table, sizeof *table);
	close(table_fd);
}

static struct profile *next_window(void)
{
	call_counts_reconcile(counts, clock_ns(CLOCK_MONOTONIC), false);
	struct recording *snapshot = recording_snapshot(process.recording, true);
	struct profile *profile = export_profile(snapshot);
	recording_free(snapshot);
	return profile;
}

/* Each sample's leaf, calls and time. */
static void assert_window(const char *expected)
{
	AUTO(profile_release) struct profile *profile = next_window();
	char found[256] = "";
	ARRAY_FOREACH(sample, profile->samples) {
		uint32_t leaf = profile->locations.items[sample->stack[0]].function;
		snprintf(found + strlen(found), sizeof found - strlen(found), "%s %ld %ld;",
			 profile->functions.items[leaf].name, sample->values[0], sample->values[1]);
	}
	ck_assert_str_eq(found, expected);
}

START_TEST(a_window_has_only_what_is_new)
{
	counts = call_counts_open(&process, table_fd);
	assert_window("outer 2 50;inner 9 30;");
	table->paths[INNER].calls += 4;
	assert_window("inner 4 0;");
	assert_window("");
}
END_TEST

START_TEST(an_open_call_has_its_time_so_far_and_not_again)
{
	table->threads[1].path = INNER;
	table->threads[1].since = 900;
	counts = call_counts_open(&process, table_fd);
	assert_window("outer 2 50;inner 9 130;");
	table->paths[INNER].ticks += 150;
	table->threads[1].path = 0;
	assert_window("inner 0 50;");
}
END_TEST

START_TEST(time_that_is_less_than_the_overhead_is_none)
{
	table->paths[INNER].ticks = -20;
	counts = call_counts_open(&process, table_fd);
	assert_window("outer 2 50;inner 9 0;");
}
END_TEST

START_TEST(an_excluded_function_gives_its_time_to_its_caller_and_is_marked)
{
	strcpy(table->filter.except, "inner");
	counts = call_counts_open(&process, table_fd);
	call_counts_attend(counts);
	ck_assert(!table->excluded[1] && table->excluded[2]);
	assert_window("outer 2 80;");
}
END_TEST

START_TEST(regular_expressions_are_for_the_collectors_own_user)
{
	static const struct {
		bool is_stranger;
		const char *except, *window;
	} cases[] = { { false, "/^in+er$/", "outer 2 80;" },
		      { true, "inn*", "outer 2 80;" },
		      { true, "inner,/(|)(\\1\\1)*/", "outer 2 50;inner 9 30;" } };
	process.uid += cases[_i].is_stranger;
	snprintf(table->filter.except, sizeof table->filter.except, "%s", cases[_i].except);
	counts = call_counts_open(&process, table_fd);
	ck_assert(recording_has_comment(process.recording, "warning") == !process.origin->filter);
	assert_window(cases[_i].window);
}
END_TEST

START_TEST(a_path_that_is_its_own_ancestor_is_passed_over)
{
	table->paths[INNER].step.parent = INNER;
	counts = call_counts_open(&process, table_fd);
	assert_window("outer 2 50;");
}
END_TEST

START_TEST(a_file_of_another_size_is_refused_with_a_warning)
{
	ck_assert(ftruncate(table_fd, sizeof *table - 1) == 0);
	counts = call_counts_open(&process, table_fd);
	ck_assert(recording_has_comment(process.recording, "warning"));
	assert_window("");
}
END_TEST

START_TEST(no_value_of_any_field_gives_a_negative_number)
{
	static const uint32_t values[] = {
		0, 1, 2, 3, 4, 5, 1000, INT32_MAX, 1u << 31, UINT32_MAX
	};
	const struct {
		void *start;
		size_t size;
	} parts[] = { { &table->header.path_count, sizeof table->header - 2 * sizeof(uint32_t) },
		      { &table->threads[1], sizeof *table->threads },
		      { &table->paths[ROOT], (PATH_COUNT - ROOT) * sizeof *table->paths } };
	counts = call_counts_open(&process, table_fd);
	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		for (uint32_t *word = parts[i].start;
		     (char *)word < (char *)parts[i].start + parts[i].size; word++) {
			uint32_t kept = *word;
			for (size_t j = 0; j < COUNT_OF(values); j++) {
				*word = values[j];
				/* The next test has more, which would slow every later window. */
				table->header.probe_count = MIN(table->header.probe_count, 5);
				table->paths[OUTER].calls++;
				table->paths[INNER].calls++;
				AUTO(profile_release) struct profile *profile = next_window();
				ARRAY_FOREACH(sample, profile->samples)
					ck_assert(sample->values[0] >= 0 && sample->values[1] >= 0);
			}
			*word = kept;
		}
	}
}
END_TEST

static long reads_so_far(void)
{
	char text[256] = "";
	AUTO_CLOSE int fd = open("/proc/self/io", O_RDONLY | O_CLOEXEC);
	ck_assert(read(fd, text, sizeof text - 1) > 0);
	return atol(procfs_field(text, "syscr:"));
}

START_TEST(an_impossible_number_of_probes_does_no_harm)
{
	table->header.probe_count = UINT32_MAX;
	counts = call_counts_open(&process, table_fd);
	long before = reads_so_far();
	assert_window("outer 2 50;inner 9 30;");
	ck_assert_int_lt(reads_so_far() - before, CALL_MAX_PROBES / 100);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_test(tests, a_window_has_only_what_is_new);
	tcase_add_test(tests, an_open_call_has_its_time_so_far_and_not_again);
	tcase_add_test(tests, time_that_is_less_than_the_overhead_is_none);
	tcase_add_test(tests, an_excluded_function_gives_its_time_to_its_caller_and_is_marked);
	tcase_add_loop_test(tests, regular_expressions_are_for_the_collectors_own_user, 0, 3);
	tcase_add_test(tests, a_path_that_is_its_own_ancestor_is_passed_over);
	tcase_add_test(tests, a_file_of_another_size_is_refused_with_a_warning);
	tcase_add_test(tests, no_value_of_any_field_gives_a_negative_number);
	tcase_add_test(tests, an_impossible_number_of_probes_does_no_harm);
}
