/* The rule table as it is really used: one writer adds while handlers read, without a lock. */
#include "common/memory.h"
#include "tests/unit/suite.h"
#include "unwind/rule_table.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

enum { READERS = 3, PAGES = 1000, IDENTITY = 7 };

static struct rule_table table;

/* Returns how many pages it saw wrong. */
static void *read_as_they_come(void *unused)
{
	(void)unused;
	const struct rule_table view = { .memory = table.memory };
	uintptr_t wrong = 0;
	for (int number = 0; number < PAGES; number++) {
		const struct rule *rule;
		while (!(rule = rule_table_find(&view, IDENTITY,
						(uint64_t)number * RULE_PAGE_BYTES)))
			sched_yield();
		wrong += rule->kind != RULE_OFFSET || rule->offset != number;
	}
	return (void *)wrong;
}

START_TEST(a_page_that_can_be_found_is_whole)
{
	table = (struct rule_table){ xcalloc(1, RULE_TABLE_SIZE), RULE_TABLE_SIZE, 0 };
	pthread_t readers[READERS];
	for (size_t i = 0; i < READERS; i++)
		ck_assert_int_eq(pthread_create(&readers[i], NULL, read_as_they_come, NULL), 0);
	for (int number = 0; number < PAGES; number++) {
		struct {
			uint16_t row_count, rule_count;
			struct rule_row row;
			struct rule rule;
		} page = { 1, 1, .rule = { .kind = RULE_OFFSET, .offset = number } };
		rule_table_add(&table, IDENTITY, (uint64_t)number * RULE_PAGE_BYTES, (void *)&page);
	}
	for (size_t i = 0; i < READERS; i++) {
		void *wrong;
		pthread_join(readers[i], &wrong);
		ck_assert_ptr_null(wrong);
	}
	free(table.memory);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_page_that_can_be_found_is_whole);
}
