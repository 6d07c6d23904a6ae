#include "common/cleanup.h"
#include "formats/profile/fingerprint.h"
#include "formats/profile/limits.h"
#include "tests/unit/suite.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

static struct profile *profile;
static struct fingerprints prints;
static int fd;
static char path[64];

static void set_up(void)
{
	profile = profile_create();
	profile_add_type(profile, "samples", "count");
	prints = (struct fingerprints){ 0 };
	fd = memfd_create("source", 0);
	snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
}

static void tear_down(void)
{
	fingerprints_free(&prints);
	profile_free(profile);
	close(fd);
}

static void add_sample(const char *file, int64_t line, int64_t count)
{
	struct function function = { .name = "work", .file = file };
	struct location location = { 0, PROFILE_NO_MAPPING,
				     profile_add_function(profile, &function), line };
	uint32_t stack = profile_add_location(profile, &location);
	profile_add_sample(profile, &(struct sample){ &stack, NULL, &count, 1, 0 });
}

static const struct file_print *record(void)
{
	fingerprints_record(profile, NULL);
	prints = fingerprints_read(profile);
	return fingerprints_find(&prints, path);
}

START_TEST(sampled_lines_keep_three_neighbours_that_are_not_blank)
{
	dprintf(fd, "\xef\xbb\xbf"
		    "a\r\nb\n\n \nc\nd\n  hot ( ) ;\r\ne");
	add_sample(path, 7, 1);
	add_sample(path, 3, 1);
	add_sample(path, 99, 1);
	const struct file_print *file = record();
	const int64_t wanted[] = { 2, 5, 6, 7, 8 };
	ck_assert_uint_eq(file->lines.count, COUNT_OF(wanted));
	for (size_t i = 0; i < COUNT_OF(wanted); i++) {
		ck_assert_int_eq(file->lines.items[i].line, wanted[i]);
		ck_assert_int_eq(file->lines.items[i].is_sampled, wanted[i] == 7);
	}
	ck_assert_uint_eq(file_print_find(file, 7)->hash, line_hash("hot();"));
	ck_assert_uint_eq(file_print_find(file, 7)->sketch, line_sketch("hot"));
	ck_assert_ptr_null(file_print_find(file, 1));
}
END_TEST

static time_t stall_seconds;

/* Stands in for the C library's, so that time can leap between any two readings. */
int clock_gettime(clockid_t clock, struct timespec *now)
{
	static time_t lost;
	int result = (int)syscall(SYS_clock_gettime, clock, now);
	now->tv_sec += stall_seconds ? lost += stall_seconds : 0;
	return result;
}

START_TEST(a_stalled_machine_still_reads_the_busiest_sources)
{
	dprintf(fd, "hot();\n");
	add_sample("/absent/start.c", 1, 2);
	add_sample(path, 1, 1);
	stall_seconds = 1;
	const struct file_print *file = record();
	stall_seconds = 0;
	ck_assert_ptr_nonnull(file_print_find(file, 1));
}
END_TEST

START_TEST(only_the_busiest_lines_are_kept)
{
	for (int line = 1; line <= 10000; line++) {
		dprintf(fd, "step(%d);\n", line);
		add_sample(path, line, line);
	}
	const struct file_print *file = record();
	ck_assert(file_print_find(file, 10000)->is_sampled);
	ck_assert_ptr_null(file_print_find(file, 5000));
}
END_TEST

START_TEST(only_regular_files_of_bounded_size_are_read)
{
	ck_assert_int_eq(ftruncate(fd, SOURCE_LIMIT_MIB * MIB + 1), 0);
	const char *const files[] = { path, "/dev/zero", "/", "/proc/self/status", "relative.c" };
	for (size_t i = 0; i < COUNT_OF(files); i++)
		add_sample(files[i], 1, 1);
	record();
	ck_assert_uint_eq(profile->comments.count, 0);
}
END_TEST

START_TEST(cut_comments_and_later_versions_are_passed_over)
{
	const char *whole = "#source.1=1f b AAB.*AACAAAAAAAA@70:AAD ";
	for (int length = 0; whole[length]; length++)
		profile_add_comment(profile, "%.*s", length, whole);
	profile_add_comment(profile, "#source.2=1f b AAB /later.c");
	profile_add_comment(profile, "#source.1=1f b @9:AAB@3:AAB /backwards.c");
	profile_add_comment(profile, "#source.1=1f b @99999999999999999999:AAB /far.c");
	profile_add_comment(profile, "%s/with space.c", whole);
	prints = fingerprints_read(profile);
	ck_assert_uint_eq(prints.files.count, 1);
	ck_assert_uint_eq(file_print_find(fingerprints_find(&prints, "/with space.c"), 70)->hash,
			  3);
}
END_TEST

START_TEST(merged_versions_dispute_the_lines_they_differ_on)
{
	profile_add_comment(profile, "#source.1=1 b *AABAAAAAAAA*AACAAAAAAAAAAD /a.c");
	profile_add_comment(profile, "#source.1=2 b *AABAAAAAAAA*AAEAAAAAAAA*AAFAAAAAAAA /a.c");
	prints = fingerprints_read(profile);
	const struct file_print *file = fingerprints_find(&prints, "/a.c");
	ck_assert(file->is_mixed);
	ck_assert(!file_print_find(file, 1)->is_disputed);
	ck_assert(file_print_find(file, 2)->is_disputed);
	ck_assert_uint_eq(file_print_find(file, 3)->hash, 5);
}
END_TEST

START_TEST(sketches_tell_an_edit_from_another_line)
{
	uint64_t line = line_sketch("total += price(item, count) * rate;");
	ck_assert_double_eq(sketch_likeness(line, line), 1);
	ck_assert_double_gt(
		sketch_likeness(line, line_sketch("total += price(item, count, tax) * rate;")),
		0.5);
	ck_assert_double_lt(sketch_likeness(line, line_sketch("if (!flush(out)) return -1;")), 0.3);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_test(tests, sampled_lines_keep_three_neighbours_that_are_not_blank);
	tcase_add_test(tests, a_stalled_machine_still_reads_the_busiest_sources);
	tcase_add_test(tests, only_the_busiest_lines_are_kept);
	tcase_add_test(tests, only_regular_files_of_bounded_size_are_read);
	tcase_add_test(tests, cut_comments_and_later_versions_are_passed_over);
	tcase_add_test(tests, merged_versions_dispute_the_lines_they_differ_on);
	tcase_add_test(tests, sketches_tell_an_edit_from_another_line);
}
