#include "common/protocol/output.h"
#include "common/protocol/paths.h"
#include "common/protocol/process_tree.h"
#include "tests/unit/suite.h"

#include <time.h>

START_TEST(stamps_equal_libcs)
{
	for (time_t seconds = 0; seconds < 5000000000; seconds += 9876543) {
		char ours[UTC_STAMP_SIZE], theirs[UTC_STAMP_SIZE];
		utc_stamp(seconds, ours);
		strftime(theirs, sizeof theirs, "%Y%m%dT%H%M%SZ", gmtime(&seconds));
		ck_assert_str_eq(ours, theirs);
	}
}
END_TEST

START_TEST(patterns_are_expanded_once)
{
	struct output out;
	char pattern[PATH_MAX] = "/tmp/";
	struct error err;
	ck_assert(output_open("/tmp/%e-%p-%%p-%x%", "a%p", 12, &out, &err));
	ck_assert_str_eq(out.path, "/tmp/a%p-12-%p-%x%");
	for (size_t at = strlen(pattern); at < 3000; at += 2)
		memcpy(pattern + at, "%e", sizeof "%e");
	ck_assert(!output_open(pattern, "name", 1, &out, &err));
	ck_assert_ptr_nonnull(strstr(err.message, "too long"));
}
END_TEST

START_TEST(a_tree_survives_its_variable)
{
	struct tree tree = { UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT32_MAX, UINT32_MAX }, read;
	char assignment[TREE_TEXT_SIZE];
	tree_format(&tree, assignment);
	ck_assert(tree_parse(strchr(assignment, '=') + 1, &read));
	ck_assert_mem_eq(&read, &tree, sizeof tree);
	ck_assert(!tree_parse("1-2-3", &read) && !tree_parse("", &read));
	ck_assert(tree_destination("a", NULL) != tree_destination(NULL, "a"));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, stamps_equal_libcs);
	tcase_add_test(tests, patterns_are_expanded_once);
	tcase_add_test(tests, a_tree_survives_its_variable);
}
