/* The sampler's table of modules: handlers look addresses up while libraries come and go. */
#include "sampler/modules/modules_sigsafe.c" // NOLINT(bugprone-suspicious-include): it is in no archive.
#include "tests/unit/suite.h"

#include <pthread.h>

enum { READERS = 3, SURVEYS = 20000, SIZE = 0x1000 };
enum { LOW = 0x10000, NOWHERE = 0x20000, HIGH = 0x30000, STAYING = 0x40000 };

/* Stand-ins for the rest of the sampler. An object's bias is also where its code starts. */

__typeof__(rendezvous) rendezvous;

uint64_t module_fingerprint(const struct loaded_object *object)
{
	return object->bias;
}

bool module_record_fill(union module_record *record, const struct loaded_object *object)
{
	record->module.start = record->module.identity = object->bias;
	record->module.end = object->bias + SIZE;
	return true;
}

static atomic_bool is_over;

/* Returns how many answers were wrong. */
static void *look_up(void *unused)
{
	(void)unused;
	uintptr_t wrong = 0;
	while (!is_over) {
		const struct code_range *staying = modules_find(STAYING);
		wrong += !staying || staying->identity != STAYING || modules_find(NOWHERE);
	}
	return (void *)wrong;
}

static void survey_with(uintptr_t first, uintptr_t second)
{
	modules_begin_scan();
	if (first)
		modules_saw(first, "", NULL, 0);
	if (second)
		modules_saw(second, "", NULL, 0);
	modules_end_scan();
}

START_TEST(a_slot_that_is_used_again_never_holds_a_mixture)
{
	survey_with(0, 0);
	survey_with(HIGH, STAYING);
	pthread_t readers[READERS];
	for (size_t i = 0; i < READERS; i++)
		ck_assert_int_eq(pthread_create(&readers[i], NULL, look_up, NULL), 0);
	for (int i = 0; i < SURVEYS; i++) {
		survey_with(0, STAYING);
		survey_with(i % 2 ? HIGH : LOW, STAYING);
	}
	is_over = true;
	for (size_t i = 0; i < READERS; i++) {
		void *wrong;
		pthread_join(readers[i], &wrong);
		ck_assert_ptr_null(wrong);
	}
	ck_assert_ptr_eq(modules_find(HIGH), &ranges[0]);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_slot_that_is_used_again_never_holds_a_mixture);
}
