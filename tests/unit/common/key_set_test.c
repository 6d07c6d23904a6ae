#include "common/cleanup.h"
#include "common/key_set.h"
#include "tests/unit/suite.h"

#include <string.h>

enum { KEYS = 5000 };

START_TEST(keys_keep_their_numbers_and_places_as_the_set_grows)
{
	AUTO(key_set_free) struct key_set set = { 0 };
	static const void *places[KEYS];
	for (int pass = 0; pass < 2; pass++) {
		for (uint32_t i = 0; i < KEYS; i++) {
			struct key key = key_set_add(&set, &i, sizeof i);
			places[i] = places[i] ?: key.bytes;
			ck_assert(key.is_new == !pass && key.number == i && key.bytes == places[i]);
			ck_assert((uintptr_t)key.bytes % 8 == 0 &&
				  memcmp(key.bytes, &i, sizeof i) == 0);
		}
	}
	uint32_t number;
	ck_assert(!key_set_find(&set, &(uint32_t){ KEYS }, sizeof number, &number));
	ck_assert(key_set_find(&set, &(uint32_t){ 77 }, sizeof number, &number) && number == 77);
}
END_TEST

START_TEST(the_size_is_part_of_a_key)
{
	enum { HUGE = 3 << 20 };
	AUTO(key_set_free) struct key_set set = { 0 };
	AUTO_FREE char *zeros = xcalloc(HUGE, 1);
	uint32_t number;
	ck_assert(!key_set_find(&set, NULL, 0, &number));
	for (size_t size = 0; size < 100; size++)
		ck_assert(key_set_add(&set, zeros, size).is_new);
	ck_assert(key_set_add(&set, zeros, HUGE).is_new);
	ck_assert(key_set_find(&set, NULL, 0, &number) && number == 0);
	ck_assert(key_set_find(&set, zeros, HUGE, &number) && number == 100);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, keys_keep_their_numbers_and_places_as_the_set_grows);
	tcase_add_test(tests, the_size_is_part_of_a_key);
}
