/* A ring whose writers do as they please: each byte of input starts one step of either side. */
#include "common/protocol/ring.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

enum { CAPACITY = 64 * 1024 };
enum step { WRITE, ABANDON, SCRIBBLE, SCRIBBLE_CONTROL, LOSE, READ, TAKE_LOSSES, STEPS };

static void read_one(struct ring *ring)
{
	const struct wire_header *record;
	uint32_t size;
	enum ring_state state = ring_peek(ring, &record, &size);
	if (state == RING_STALLED)
		ring_skip_stalled(ring);
	if (state != RING_READY)
		return;
	size_t offset = (const char *)record - (const char *)ring->control - RING_CONTROL_SIZE;
	REQUIRE(size >= sizeof *record && offset < CAPACITY && size <= CAPACITY - offset);
	ring_consume(ring, size);
}

static void check_loss(void *context, uint32_t tid, int64_t weight_ns)
{
	(void)context, (void)tid;
	REQUIRE(weight_ns > 0);
}

static void take_step(struct ring *ring, enum step step, struct bytes *input)
{
	size_t number = take_number(input, 2);
	char *memory = (char *)ring->control;
	struct wire_header *record;
	switch (step) {
	case WRITE:
	case ABANDON:
		record = ring_reserve(ring, number % 16, sizeof *record + number);
		if (record && step == WRITE)
			ring_commit(ring, record);
		break;
	case SCRIBBLE:
		take_bytes(input, memory + RING_CONTROL_SIZE + number * 4 % CAPACITY, 4);
		break;
	case SCRIBBLE_CONTROL:
		take_bytes(input, memory + number * 4 % RING_CONTROL_SIZE, 4);
		break;
	case LOSE:
		ring_count_loss(ring, number, (int64_t)take_number(input, 8));
		break;
	case READ:
		read_one(ring);
		break;
	default:
		ring_take_losses(ring, check_loss, NULL);
	}
}

void fuzz(struct bytes input)
{
	AUTO_FREE void *memory = xcalloc(1, ring_mapping_size(CAPACITY));
	struct ring ring = { .control = memory, .capacity = CAPACITY };
	while (input.size)
		take_step(&ring, take_number(&input, 1) % STEPS, &input);
}
