#include "common/cleanup.h"
#include "symbolize/jit_map.h"
#include "tests/unit/suite.h"
#include "tests/unit/symbolize/memory_file.h"

static struct jit_map *map_of(const char *text)
{
	AUTO_CLOSE int fd = memory_file(text, strlen(text));
	return jit_map_read(fd);
}

START_TEST(a_line_covers_exactly_its_bytes)
{
	struct jit_map *map = map_of("1000 10 JS:*run app.js:3\n0x2000\t0x8  other\r\n");
	ck_assert_ptr_null(jit_map_lookup(map, 0xfff));
	ck_assert_pstr_eq(jit_map_lookup(map, 0x1000), "JS:*run app.js:3");
	ck_assert_pstr_eq(jit_map_lookup(map, 0x100f), "JS:*run app.js:3");
	ck_assert_ptr_null(jit_map_lookup(map, 0x1010));
	ck_assert_pstr_eq(jit_map_lookup(map, 0x2007), "other");
	jit_map_free(map);
}
END_TEST

START_TEST(later_lines_win_where_they_overlap)
{
	struct jit_map *map = map_of("120 10 old\n100 100 wide\n140 10 new\n");
	ck_assert_pstr_eq(jit_map_lookup(map, 0x125), "wide");
	ck_assert_pstr_eq(jit_map_lookup(map, 0x145), "new");
	ck_assert_pstr_eq(jit_map_lookup(map, 0x155), "wide");
	jit_map_free(map);
}
END_TEST

START_TEST(malformed_and_unfinished_lines_are_passed_over)
{
	struct jit_map *map =
		map_of("10 10 good\n\n10\n10 10\n10 10 \n10 -1 negative\n10 10x joined\n"
		       "10 0 empty\n10 ffffffffffffffff wraps\n"
		       "0 10000000000000000 overflows\n10 10 unfinish");
	ck_assert_pstr_eq(jit_map_lookup(map, 0x10), "good");
	ck_assert_ptr_null(jit_map_lookup(map, 0x20));
	jit_map_free(map);
}
END_TEST

START_TEST(an_unreadable_file_gives_an_empty_map)
{
	struct jit_map *map = jit_map_read(-1);
	ck_assert_ptr_null(jit_map_lookup(map, 0));
	jit_map_free(map);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_line_covers_exactly_its_bytes);
	tcase_add_test(tests, later_lines_win_where_they_overlap);
	tcase_add_test(tests, malformed_and_unfinished_lines_are_passed_over);
	tcase_add_test(tests, an_unreadable_file_gives_an_empty_map);
}
