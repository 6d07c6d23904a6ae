#include "sampler/heap/sampling.h"

#include "sampler/engine/engine.h"
#include "sampler/sys/process_state.h"
#include "sampler/tick/capture.h"
#include "sampler/tick/labels_and_pause.h"

_Thread_local struct heap_lot heap_lot;

static _Atomic uint64_t last_serial, lost_bytes;
static atomic_bool has_mappings;
/* The WIRE_HEAP_LOSS_ flags that have been sent since the last sample. */
static _Atomic unsigned told_losses;

static void tell_loss(unsigned flag)
{
	if (atomic_fetch_or(&told_losses, flag) & flag)
		return;
	struct wire_heap_loss record = {
		{ .size = sizeof record, .type = WIRE_HEAP_LOSS, .flags = flag },
		.bytes = atomic_exchange(&lost_bytes, 0)
	};
	if (connection_send(connection_current(), &record.header))
		return;
	lost_bytes += record.bytes;
	told_losses &= ~flag;
}

void heap_tell_lost_bytes(void)
{
	told_losses = 0;
	if (lost_bytes)
		tell_loss(WIRE_HEAP_LOSS_OF_SAMPLE);
}

static void send_release(unsigned flags, uint64_t block, uint64_t size)
{
	struct wire_release record = {
		{ .size = sizeof record, .type = WIRE_RELEASE, .flags = flags }, block, size
	};
	struct connection *connection = connection_current();
	if (connection && !connection_send(connection, &record.header))
		tell_loss(WIRE_HEAP_LOSS_OF_RELEASE);
}

void heap_release_block(uint64_t serial)
{
	if (serial && in_own_process())
		send_release(0, serial, 0);
}

void heap_keep_block(const void *block, uint64_t serial)
{
	if (!live_blocks_add(block, serial))
		heap_release_block(serial);
}

struct job {
	struct registers registers;
	struct wire_allocation allocation;
	uint64_t bytes; /* That it stands for. */
	bool is_sent;
};

static void send_sample(void *argument)
{
	struct job *job = argument;
	struct connection *connection = connection_current();
	job->is_sent =
		connection && capture_allocation(connection, &job->registers, &job->allocation);
	if (!connection)
		return;
	if (!job->is_sent) {
		lost_bytes += job->bytes;
		tell_loss(WIRE_HEAP_LOSS_OF_SAMPLE);
		return;
	}
	heap_tell_lost_bytes();
}

/* Its frame is where the walk starts, so it stays until that is done. */
__attribute__((noinline)) static bool take_sample(struct wire_allocation allocation, uint64_t bytes)
{
	if (!allocation.thinning || sampling_is_paused() || !in_own_process())
		return false;
	struct job job = { .allocation = allocation, .bytes = bytes * allocation.thinning };
	registers_from_here(&job.registers);
	run_on_own_stack(send_sample, &job);
	return job.is_sent;
}

void heap_sample_block(const void *block, size_t size, uintptr_t place)
{
	struct heap_lot *lot = &heap_lot;
	if (engine_is_retired()) {
		lot->bytes_left = INT64_MAX;
		return;
	}
	if (!lot->period) {
		lot_draw_gap(lot);
		if ((lot->bytes_left -= (int64_t)(size + !size)) >= 0)
			return;
	}
	/* What lies beyond the sampled byte, and a period, is on average what the block stands for.
	 */
	uint64_t bytes = (uint64_t)(lot->period - lot->bytes_left);
	struct wire_allocation allocation = { .block = ++last_serial,
					      .size = size,
					      .period = lot->period,
					      .thinning = lot_thin(lot, size, place) };
	lot_draw_gap(lot);
	heap_before_free(block); /* If it is known, then it was freed behind our back. */
	if (take_sample(allocation, bytes))
		heap_keep_block(block, allocation.block);
}

void heap_release_range(const void *start, size_t size)
{
	if (has_mappings && in_own_process())
		send_release(WIRE_RELEASE_RANGE, (uintptr_t)start, size);
}

void heap_sample_mapping(const void *start, size_t size, const void *old, size_t old_size,
			 uintptr_t place)
{
	if (engine_is_retired() || (old && !has_mappings))
		return;
	has_mappings = true;
	struct wire_allocation allocation = { .block = (uintptr_t)start,
					      .size = size,
					      .old_start = (uintptr_t)old,
					      .old_size = old_size,
					      .thinning =
						      old ? 1 : lot_thin(&heap_lot, size, place) };
	if (!take_sample(allocation, old ? 0 : size) && old)
		heap_release_range(old, old_size);
}
