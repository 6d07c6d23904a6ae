#include "common/cleanup.h"
#include "common/numbers.h"
#include "symbolize/names/source_path.h"
#include "tests/unit/suite.h"

#include <stdio.h>
#include <sys/stat.h>

static const struct {
	const char *directory, *name, *path;
} cases[] = {
	{ "/nowhere/build", "../src//./a.c", "/nowhere/src/a.c" },
	{ "/nowhere/build", "/other/a.c", "/other/a.c" },
	{ "/nowhere", "../../a.c", "/a.c" },
	{ "./malloc", "./malloc/arena.c", "malloc/arena.c" },
	{ "./io", "../sysdeps/read.c", "sysdeps/read.c" },
	{ NULL, "a/../../b.c", "../b.c" },
};

START_TEST(paths_are_joined_and_simplified)
{
	AUTO_FREE char *path = source_path(cases[_i].directory, cases[_i].name);
	ck_assert_str_eq(path, cases[_i].path);
}
END_TEST

START_TEST(going_up_from_a_symbolic_link_follows_it)
{
	char root[] = "/tmp/source-path-XXXXXX";
	ck_assert(mkdtemp(root) && !chdir(root));
	ck_assert(!mkdir("usr", 0700) && !mkdir("usr/bin", 0700) && !mkdir("usr/include", 0700));
	ck_assert(!symlink("usr/bin", "bin"));
	AUTO_FREE char *expected = realpath("usr/include", NULL);
	AUTO_FREE char *path = source_path(root, "bin/../include");
	ck_assert(!remove("bin") && !remove("usr/bin") && !remove("usr/include") && !remove("usr"));
	ck_assert(!chdir("/") && !remove(root));
	ck_assert_str_eq(path, expected);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, paths_are_joined_and_simplified, 0, COUNT_OF(cases));
	tcase_add_test(tests, going_up_from_a_symbolic_link_follows_it);
}
