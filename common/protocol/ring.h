/* common/protocol/ring.h: a queue of wire records in memory that two processes share.
 *
 * Any number of threads and signal handlers write; they never wait. One reader takes the records
 * in the order of their reservation, and trusts nothing that it finds. Zeroed memory is an empty
 * ring. All of it is safe in signal context. */
#pragma once
#include "common/protocol/rate.h"
#include "common/protocol/script.h"
#include "common/protocol/wait_marks.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

enum { RING_CONTROL_SIZE = 4 * 4096, RING_LOSS_SLOTS = 256 };

/* The first pages. The records follow them. */
struct ring_control {
	_Atomic uint64_t positions; /* Tail above head, both in units of WIRE_ALIGNMENT. */
	_Atomic uint32_t has_losses;
	_Atomic int64_t resumed_ns;   /* When the sampler gave up its earlier ring, or 0. */
	char rest_of_cache_line[40];  /* The writers' fields end here, and the reader's begin. */
	_Atomic uint32_t heartbeat;   /* Changes while a collector is reading. */
	_Atomic uint32_t notice_kind; /* An enum wire_notice_kind, and a futex. */
	_Atomic bool has_locks;	      /* In `marks`. */
	struct interpreter interpreter;
	char notice_text[sizeof(((struct wire_notice *)0)->text)];
	_Atomic uint64_t losses[RING_LOSS_SLOTS]; /* Thread id above microseconds. */
	_Atomic uint32_t reader_pid;		  /* 0 until a collector has taken the ring. */
	_Atomic uint32_t rate;
	/* The process that asks to be named under Yama, and the last that has had its answer. */
	_Atomic uint32_t tracer_wanted, tracer_answered;
	_Atomic uint32_t tracer_named; /* The same as the last, if the answer was yes. */
	struct wait_marks marks;
};

/* One side's private view. */
struct ring {
	struct ring_control *control;
	uint32_t capacity; /* Bytes; a power of two. */
	uint32_t tail;	   /* The reader's own copy. */
};

static inline size_t ring_mapping_size(uint32_t capacity)
{
	return RING_CONTROL_SIZE + (size_t)capacity;
}

/* Returns room for a record of at least `size` bytes with its header filled in, or NULL if the
 * ring is full. Samples find it full earlier, which keeps room for the records that they need, and
 * releases leave room for saying that they were lost. */
void *ring_reserve(const struct ring *ring, enum wire_type type, size_t size);
void ring_commit(const struct ring *ring, struct wire_header *record);
/* Both in one, for a record whose body is at hand. False if the ring is full. */
bool ring_put(const struct ring *ring, enum wire_type type, unsigned flags, const void *body,
	      size_t size);
void ring_count_loss(const struct ring *ring, uint32_t tid, int64_t weight_ns);

enum ring_state {
	RING_EMPTY,
	RING_READY,
	RING_STALLED, /* The next record is unfinished or damaged. */
};

/* When ready, *record points into the ring, and *size is its size, checked against the ring's
 * bounds. The writer can still change the bytes, so copy them before parsing. */
enum ring_state ring_peek(struct ring *ring, const struct wire_header **record, uint32_t *size);
void ring_consume(struct ring *ring, uint32_t size);
/* Gives up on a stalled record. False if no finished one follows it. */
bool ring_skip_stalled(struct ring *ring);

/* Calls `report` for each thread that lost samples since the last call. */
void ring_take_losses(const struct ring *ring,
		      void (*report)(void *context, uint32_t tid, int64_t weight_ns),
		      void *context);
