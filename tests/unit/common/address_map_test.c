#include "common/address_map.h"
#include "tests/unit/suite.h"

enum { ADDRESSES = 5000 };

static void count_release(void *value)
{
	++*(int *)value;
}

START_TEST(values_are_found_as_the_map_grows_and_released_once)
{
	static int releases[ADDRESSES];
	struct address_map map = { 0 };
	for (uint64_t i = 0; i < ADDRESSES; i++) { /* They differ in their high bits alone. */
		ck_assert_ptr_null(address_map_find(&map, i << 40));
		address_map_add(&map, i << 40, &releases[i]);
	}
	for (uint64_t i = 0; i < ADDRESSES; i++)
		ck_assert_ptr_eq(address_map_find(&map, i << 40), &releases[i]);
	address_map_free(&map, count_release);
	for (size_t i = 0; i < ADDRESSES; i++)
		ck_assert_int_eq(releases[i], 1);
	ck_assert_ptr_null(address_map_find(&map, 0));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, values_are_found_as_the_map_grows_and_released_once);
}
