#include "common/cleanup.h"
#include "symbolize/jit/jit_file.h"
#include "tests/unit/suite.h"
#include "tests/unit/symbolize/memory_file.h"

static struct jit_map *map_of(const char *text)
{
	AUTO_CLOSE int fd = memory_file(text, strlen(text));
	struct jit_map *map = jit_map_create();
	jit_file_read_on(fd, &(struct jit_position){ 0 }, map);
	return map;
}

static const char *name_at(const struct jit_map *map, uint64_t address, enum jit_tenant tenant)
{
	struct source_frame frame;
	return jit_map_lookup(map, address, tenant, &frame) ? frame.function : NULL;
}

START_TEST(a_line_covers_exactly_its_bytes)
{
	struct jit_map *map = map_of("3ff8 10 run\n0x2000\t0x8  other\r\n");
	ck_assert_ptr_null(name_at(map, 0x3ff7, JIT_LATEST));
	ck_assert_pstr_eq(name_at(map, 0x3ff8, JIT_LATEST), "run");
	ck_assert_pstr_eq(name_at(map, 0x4007, JIT_LATEST), "run");
	ck_assert_ptr_null(name_at(map, 0x4008, JIT_LATEST));
	ck_assert_pstr_eq(name_at(map, 0x2007, JIT_LATEST), "other");
	jit_map_free(map);
}
END_TEST

START_TEST(an_address_has_a_first_and_a_latest_name)
{
	struct jit_map *map = map_of("120 10 old\n100 100 wide\n140 10 new\n");
	ck_assert_pstr_eq(name_at(map, 0x125, JIT_LATEST), "wide");
	ck_assert_pstr_eq(name_at(map, 0x125, JIT_FIRST), "old");
	ck_assert_pstr_eq(name_at(map, 0x145, JIT_LATEST), "new");
	ck_assert_pstr_eq(name_at(map, 0x155, JIT_LATEST), "wide");
	jit_map_move(map, 0x140, 0x900);
	ck_assert_pstr_eq(name_at(map, 0x90f, JIT_LATEST), "new");
	jit_map_free(map);
}
END_TEST

START_TEST(v8s_names_lose_their_tier)
{
	static const char *const names[][3] = {
		{ "JS:*run /my app/a.js:3:14", "run", "/my app/a.js" },
		{ "LazyCompile:~run a.js:3", "run", "a.js" },
		{ "JS:^ file:///a.mjs:3:1", "(anonymous)", "/a.mjs" },
		{ "JS:+get size node:events:3:1", "get size", "node:events" },
		{ "JS:~get /a b.js:3:1", "get", "/a b.js" },
	};
	AUTO_FREE char *line = xasprintf("10 10 %s\n", names[_i][0]);
	struct jit_map *map = map_of(line);
	struct source_frame frame;
	ck_assert(jit_map_lookup(map, 0x10, JIT_LATEST, &frame));
	ck_assert_str_eq(frame.function, names[_i][1]);
	ck_assert_str_eq(frame.file, names[_i][2]);
	ck_assert_uint_eq(frame.start_line, 3);
	jit_map_free(map);
}
END_TEST

START_TEST(malformed_lines_are_passed_over_and_an_unfinished_one_waits)
{
	static const char text[] =
		"10 10 good\n\n10\n10 10\n10 10 \n10 -1 negative\n10 10x joined\n"
		"10 0 empty\n10 ffffffffffffffff wraps\n"
		"0 10000000000000000 overflows\n10 10 unfinish";
	AUTO_CLOSE int fd = memory_file(text, strlen(text));
	struct jit_map *map = jit_map_create();
	struct jit_position position = { 0 };
	jit_file_read_on(-1, &position, map);
	jit_file_read_on(fd, &position, map);
	ck_assert_pstr_eq(name_at(map, 0x10, JIT_LATEST), "good");
	ck_assert_ptr_null(name_at(map, 0x20, JIT_LATEST));
	ck_assert_int_eq(pwrite(fd, "ed\n", 3, (off_t)strlen(text)), 3);
	jit_file_read_on(fd, &position, map);
	ck_assert_pstr_eq(name_at(map, 0x10, JIT_LATEST), "unfinished");
	jit_map_free(map);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_line_covers_exactly_its_bytes);
	tcase_add_test(tests, an_address_has_a_first_and_a_latest_name);
	tcase_add_loop_test(tests, v8s_names_lose_their_tier, 0, 5);
	tcase_add_test(tests, malformed_lines_are_passed_over_and_an_unfinished_one_waits);
}
