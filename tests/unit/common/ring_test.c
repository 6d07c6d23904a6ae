#include "common/memory.h"
#include "common/protocol/ring.h"
#include "tests/unit/suite.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

enum { CAPACITY = 512 * 1024, WRITERS = 4, RECORDS_EACH = 30000 };

struct numbered {
	struct wire_header header;
	uint32_t writer, number;
	uint8_t filling[];
};

static struct ring ring;

static void set_up(void)
{
	ring = (struct ring){ .control = aligned_alloc(4096, ring_mapping_size(CAPACITY)),
			      .capacity = CAPACITY };
	memset(ring.control, 0, ring_mapping_size(CAPACITY));
}

static void tear_down(void)
{
	free(ring.control);
}

static struct numbered *reserve(enum wire_type type, uint32_t writer, uint32_t number,
				size_t filling)
{
	struct numbered *record = ring_reserve(&ring, type, sizeof *record + filling);
	if (record) {
		record->writer = writer;
		record->number = number;
		memset(record->filling, (int)number, record->header.size - sizeof *record);
	}
	return record;
}

/* False if no record is ready. */
static bool take(struct numbered *out)
{
	const struct wire_header *header;
	uint32_t size;
	while (ring_peek(&ring, &header, &size) == RING_READY) {
		const struct numbered *record = (const void *)header;
		bool is_padding = header->type == WIRE_PADDING;
		if (!is_padding) {
			*out = *record;
			if (record->filling[size - sizeof *record - 1] != (uint8_t)record->number)
				ck_abort_msg("record %u was overwritten", record->number);
		}
		ring_consume(&ring, size);
		if (!is_padding)
			return true;
	}
	return false;
}

static void *write_many(void *writer)
{
	unsigned seed = (uintptr_t)writer;
	for (uint32_t number = 0; number < RECORDS_EACH; number++) {
		struct numbered *record;
		while (!(record = reserve(WIRE_SAMPLE, (uintptr_t)writer, number,
					  1 + rand_r(&seed) % 3000)))
			sched_yield();
		ring_commit(&ring, &record->header);
	}
	return NULL;
}

START_TEST(many_writers_lose_and_reorder_nothing)
{
	pthread_t threads[WRITERS];
	uint32_t expected[WRITERS] = { 0 };
	for (uintptr_t i = 0; i < WRITERS; i++)
		ck_assert_int_eq(pthread_create(&threads[i], NULL, write_many, (void *)i), 0);
	for (int taken = 0; taken < WRITERS * RECORDS_EACH; taken++) {
		struct numbered record;
		while (!take(&record))
			sched_yield();
		if (record.number != expected[record.writer]++)
			ck_abort_msg("writer %u: record %u is out of order", record.writer,
				     record.number);
	}
	for (size_t i = 0; i < WRITERS; i++)
		pthread_join(threads[i], NULL);
}
END_TEST

START_TEST(samples_leave_room_for_other_records)
{
	int samples = 0;
	while (reserve(WIRE_SAMPLE, 0, 0, 1000))
		samples++;
	ck_assert_int_eq(samples, CAPACITY / 1024 * 7 / 8);
	ck_assert_ptr_nonnull(reserve(WIRE_MODULE, 0, 0, 1000));
}
END_TEST

START_TEST(an_unfinished_record_can_be_passed_over)
{
	struct numbered record;
	reserve(WIRE_SAMPLE, 0, 1, 5000);
	ck_assert(!take(&record) && !ring_skip_stalled(&ring));
	ring_commit(&ring, &reserve(WIRE_SAMPLE, 0, 2, 10)->header);
	ck_assert(!take(&record) && ring_skip_stalled(&ring) && take(&record));
	ck_assert_uint_eq(record.number, 2);
}
END_TEST

START_TEST(a_ring_that_is_kept_empty_stays_in_its_first_pages)
{
	for (uint32_t number = 0; number < 5000; number++) {
		struct numbered *record = reserve(WIRE_SAMPLE, 0, number, 300), copy;
		ck_assert_int_lt((char *)record - (char *)ring.control,
				 RING_CONTROL_SIZE + 36 * 1024);
		ring_commit(&ring, &record->header);
		ck_assert(take(&copy) && !take(&copy));
	}
}
END_TEST

START_TEST(damage_never_leads_the_reader_outside)
{
	unsigned seed = _i;
	for (struct numbered *record;
	     (record = reserve(WIRE_SAMPLE, 0, 0, 1 + rand_r(&seed) % 500));) {
		ring_commit(&ring, &record->header);
		if (rand_r(&seed) % 8 == 0)
			record->header.size = rand_r(&seed) >> rand_r(&seed) % 31;
	}
	if (_i % 2)
		ring.control->positions = (uint64_t)rand_r(&seed) * rand_r(&seed);
	const char *end = (char *)ring.control + ring_mapping_size(CAPACITY);
	const struct wire_header *record;
	uint32_t size;
	for (int turn = 0; turn < 10000; turn++) {
		if (ring_peek(&ring, &record, &size) != RING_READY) {
			if (!ring_skip_stalled(&ring))
				break; /* Nothing changes from here on. */
			continue;
		}
		ck_assert(size >= sizeof *record && (const char *)record + size <= end);
		ring_consume(&ring, size);
	}
}
END_TEST

static void add_loss(void *sums, uint32_t tid, int64_t weight_ns)
{
	((int64_t *)sums)[tid == 7] += weight_ns;
}

START_TEST(losses_add_up_however_many_threads_there_are)
{
	ring_count_loss(&ring, 7, 5000);
	for (uint32_t tid = 1000; tid < 2000; tid++)
		ring_count_loss(&ring, tid, 4000);
	ring_count_loss(&ring, 7, 5000);
	int64_t sums[2] = { 0, 0 };
	ring_take_losses(&ring, add_loss, sums);
	ring_take_losses(&ring, add_loss, sums);
	ck_assert_int_eq(sums[0], 4000000);
	ck_assert_int_eq(sums[1], 10000);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_test(tests, many_writers_lose_and_reorder_nothing);
	tcase_add_test(tests, samples_leave_room_for_other_records);
	tcase_add_test(tests, an_unfinished_record_can_be_passed_over);
	tcase_add_test(tests, a_ring_that_is_kept_empty_stays_in_its_first_pages);
	tcase_add_loop_test(tests, damage_never_leads_the_reader_outside, 0, 10);
	tcase_add_test(tests, losses_add_up_however_many_threads_there_are);
}
