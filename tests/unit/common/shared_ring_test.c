/* A ring that overflows while threads write: every record is either read or counted as lost. */
#include "common/memory.h"
#include "common/protocol/ring.h"
#include "tests/unit/suite.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum { CAPACITY = 64 * 1024, WRITERS = 4, SAMPLES_EACH = 20000, WEIGHT_NS = 1000 };

static struct ring ring;
static _Atomic int writers_left = WRITERS;

static void *write_or_lose(void *tid)
{
	const struct ring view = { .control = ring.control, .capacity = CAPACITY };
	unsigned seed = (uintptr_t)tid;
	for (int i = 0; i < SAMPLES_EACH; i++) {
		uint32_t frames = rand_r(&seed) % 40;
		struct wire_sample *sample = ring_reserve(
			&view, WIRE_SAMPLE, sizeof *sample + frames * sizeof(uint64_t));
		if (!sample) {
			ring_count_loss(&view, (uintptr_t)tid, WEIGHT_NS);
			continue;
		}
		sample->weight_ns = WEIGHT_NS;
		memset(sample->frames, 0xff, frames * sizeof(uint64_t));
		ring_commit(&view, &sample->header);
	}
	writers_left--;
	return NULL;
}

static void add_weight(void *total_ns, uint32_t tid, int64_t weight_ns)
{
	(void)tid;
	*(int64_t *)total_ns += weight_ns;
}

static void drain(int64_t *total_ns)
{
	const struct wire_header *record;
	uint32_t size;
	while (ring_peek(&ring, &record, &size) == RING_READY) {
		if (record->type == WIRE_SAMPLE)
			*total_ns += ((const struct wire_sample *)record)->weight_ns;
		ring_consume(&ring, size);
	}
	ring_take_losses(&ring, add_weight, total_ns);
}

START_TEST(what_is_read_and_what_is_lost_add_up)
{
	ring = (struct ring){ .control = xcalloc(1, ring_mapping_size(CAPACITY)),
			      .capacity = CAPACITY };
	pthread_t writers[WRITERS];
	for (uintptr_t i = 0; i < WRITERS; i++)
		ck_assert_int_eq(pthread_create(&writers[i], NULL, write_or_lose, (void *)(i + 1)),
				 0);
	int64_t total_ns = 0;
	for (; writers_left; sched_yield())
		drain(&total_ns);
	drain(&total_ns);
	ck_assert_int_eq(total_ns, (int64_t)WRITERS * SAMPLES_EACH * WEIGHT_NS);
	for (size_t i = 0; i < WRITERS; i++)
		pthread_join(writers[i], NULL);
	free(ring.control);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, what_is_read_and_what_is_lost_add_up);
}
