#include "common/protocol/ring.h"

#include "common/numbers.h"
#include "common/tick_path.h"

#include <string.h>

_Static_assert(sizeof(struct ring_control) <= RING_CONTROL_SIZE, "the control pages overflow");

enum {
	UNIT = WIRE_ALIGNMENT,
	/* An empty ring restarts at its front once it is this far in, so that its other pages stay
	 * untouched and its first ones stay in the cache. */
	REWIND_UNITS = 32 * 1024 / UNIT,
	LOSS_TID_SHIFT = 40,
};

static uint32_t units_of(const struct ring *ring)
{
	return ring->capacity / UNIT;
}

static uint32_t slot_of(const struct ring *ring, uint32_t position)
{
	return position & (units_of(ring) - 1);
}

static struct wire_header *record_at(const struct ring *ring, uint32_t position)
{
	return (void *)((char *)ring->control + RING_CONTROL_SIZE +
			(size_t)slot_of(ring, position) * UNIT);
}

/* A finished record holds a value that depends on where it is, so a reader that has lost its
 * place can find the next one. */
static uint64_t seal_for(const struct ring *ring, const struct wire_header *record)
{
	return scramble((uint64_t)((const char *)record - (const char *)ring->control));
}

static bool is_sealed(const struct ring *ring, const struct wire_header *record)
{
	return __atomic_load_n(&record->seal, __ATOMIC_ACQUIRE) == seal_for(ring, record);
}

static uint64_t pack(uint32_t tail, uint32_t head)
{
	return (uint64_t)tail << 32 | head;
}

static struct wire_header *start_record(const struct ring *ring, uint32_t position,
					enum wire_type type, uint32_t units)
{
	struct wire_header *record = record_at(ring, position);
	record->size = units * UNIT;
	record->type = type;
	record->flags = 0;
	return record;
}

static uint32_t units_kept_from(const struct ring *ring, enum wire_type type)
{
	if (type == WIRE_SAMPLE || type == WIRE_SCRIPT_CODE)
		return units_of(ring) / 8;
	return type == WIRE_RELEASE ? units_of(ring) / 64 : 0;
}

ON_TICK_PATH void *ring_reserve(const struct ring *ring, enum wire_type type, size_t size)
{
	if (size > WIRE_MAX_RECORD)
		return NULL;
	uint32_t units = align_up(size, UNIT) / UNIT;
	uint32_t limit = units_of(ring) - units_kept_from(ring, type);
	uint64_t seen = atomic_load(&ring->control->positions);
	for (;;) {
		uint32_t head = (uint32_t)seen, tail = seen >> 32;
		uint32_t to_end = units_of(ring) - slot_of(ring, head);
		uint32_t padding = units > to_end ? to_end : 0;
		if ((uint64_t)(head - tail) + padding + units > limit)
			return NULL;
		if (!atomic_compare_exchange_weak(&ring->control->positions, &seen,
						  pack(tail, head + padding + units)))
			continue;
		if (padding)
			ring_commit(ring, start_record(ring, head, WIRE_PADDING, padding));
		return start_record(ring, head + padding, type, units);
	}
}

ON_TICK_PATH void ring_commit(const struct ring *ring, struct wire_header *record)
{
	__atomic_store_n(&record->seal, seal_for(ring, record), __ATOMIC_RELEASE);
}

bool ring_put(const struct ring *ring, enum wire_type type, unsigned flags, const void *body,
	      size_t size)
{
	struct wire_header *record = ring_reserve(ring, type, sizeof *record + size);
	if (!record)
		return false;
	record->flags = flags;
	memcpy(record + 1, body, size);
	ring_commit(ring, record);
	return true;
}

void ring_count_loss(const struct ring *ring, uint32_t tid, int64_t weight_ns)
{
	_Atomic uint64_t *losses = ring->control->losses;
	uint64_t microseconds = (uint64_t)weight_ns / MICROSECOND_NS;
	bool counted = false;
	for (uint32_t probe = 0; probe < 8 && !counted; probe++) {
		_Atomic uint64_t *slot = &losses[1 + (tid + probe) % (RING_LOSS_SLOTS - 1)];
		uint64_t seen = atomic_load(slot);
		if (seen == 0 || seen >> LOSS_TID_SHIFT == tid)
			counted = atomic_compare_exchange_strong(
				slot, &seen,
				(seen | (uint64_t)tid << LOSS_TID_SHIFT) + microseconds);
	}
	if (!counted)
		atomic_fetch_add(&losses[0], microseconds);
	atomic_store(&ring->control->has_losses, 1);
}

void ring_take_losses(const struct ring *ring,
		      void (*report)(void *context, uint32_t tid, int64_t weight_ns), void *context)
{
	if (!atomic_load(&ring->control->has_losses))
		return;
	atomic_store(&ring->control->has_losses, 0);
	for (size_t i = 0; i < RING_LOSS_SLOTS; i++) {
		uint64_t loss = atomic_exchange(&ring->control->losses[i], 0);
		int64_t microseconds = (int64_t)(loss & ((UINT64_C(1) << LOSS_TID_SHIFT) - 1));
		if (microseconds)
			report(context, loss >> LOSS_TID_SHIFT, microseconds * MICROSECOND_NS);
	}
}

static uint32_t unread_units(const struct ring *ring)
{
	uint32_t head = (uint32_t)atomic_load(&ring->control->positions);
	return MIN(head - ring->tail, units_of(ring));
}

static void rewind_if_far(struct ring *ring)
{
	if (slot_of(ring, ring->tail) < REWIND_UNITS)
		return;
	uint32_t front = ring->tail - slot_of(ring, ring->tail) + units_of(ring);
	uint64_t empty = pack(ring->tail, ring->tail);
	if (atomic_compare_exchange_strong(&ring->control->positions, &empty, pack(front, front)))
		ring->tail = front;
}

enum ring_state ring_peek(struct ring *ring, const struct wire_header **record, uint32_t *size)
{
	uint32_t unread = unread_units(ring);
	if (unread == 0) {
		rewind_if_far(ring);
		return RING_EMPTY;
	}
	*record = record_at(ring, ring->tail);
	if (!is_sealed(ring, *record))
		return RING_STALLED;
	*size = __atomic_load_n(&(*record)->size, __ATOMIC_RELAXED);
	uint32_t room = MIN(unread, units_of(ring) - slot_of(ring, ring->tail));
	bool fits = *size >= UNIT && *size % UNIT == 0 && *size / UNIT <= room &&
		    *size <= WIRE_MAX_RECORD;
	return fits ? RING_READY : RING_STALLED;
}

void ring_consume(struct ring *ring, uint32_t size)
{
	__atomic_store_n(&record_at(ring, ring->tail)->seal, 0, __ATOMIC_RELAXED);
	ring->tail += size / UNIT;
	atomic_fetch_add(&ring->control->positions, pack(size / UNIT, 0));
}

bool ring_skip_stalled(struct ring *ring)
{
	uint32_t unread = unread_units(ring);
	for (uint32_t skipped = 1; skipped < unread; skipped++) {
		if (is_sealed(ring, record_at(ring, ring->tail + skipped))) {
			ring_consume(ring, skipped * UNIT);
			return true;
		}
	}
	return false;
}
