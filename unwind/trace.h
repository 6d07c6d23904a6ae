/* unwind/trace.h: the addresses of one stack, leaf first. A stack that is too deep keeps both of
 * its ends. Safe in signal context. */
#pragma once
#include <stdint.h>

enum { TRACE_INNER = 768, TRACE_OUTER = 256, TRACE_CAPACITY = TRACE_INNER + TRACE_OUTER };

/* Entries that are no addresses. The first stands where a guess may have passed over frames. The
 * second, plus a mark's index, stands before the frame that holds that mark. */
#define TRACE_GAP (UINT64_C(1) << 63)
#define TRACE_MARK (TRACE_GAP + 1)

struct trace {
	uint64_t depth;			/* Omitted frames included. Set it to 0 to start. */
	uint64_t slots[TRACE_CAPACITY]; /* The outer ones are a circular buffer. */
};

static inline uint32_t trace_count(const struct trace *trace)
{
	return trace->depth < TRACE_CAPACITY ? (uint32_t)trace->depth : TRACE_CAPACITY;
}

/* How many frames are missing after the first TRACE_INNER. */
static inline uint64_t trace_omitted(const struct trace *trace)
{
	return trace->depth - trace_count(trace);
}

static inline uint32_t trace_slot(uint64_t depth)
{
	return depth < TRACE_INNER ? depth : TRACE_INNER + (depth - TRACE_INNER) % TRACE_OUTER;
}

static inline void trace_push(struct trace *trace, uint64_t address)
{
	trace->slots[trace_slot(trace->depth++)] = address;
}

/* `index` is below trace_count(). */
static inline uint64_t trace_frame(const struct trace *trace, uint32_t index)
{
	return trace->slots[trace_slot(index < TRACE_INNER ? index : index + trace_omitted(trace))];
}

/* Bytes of another process's stack, as they were at one moment. */
struct stack_copy {
	uint64_t address;
	size_t size;
	const uint8_t *bytes;
};
