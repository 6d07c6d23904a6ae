/* unwind/guess.h: finding a caller without unwind tables, from the frame pointer and from the
 * call instructions that a return address must follow. Safe in signal context. */
#pragma once
#include "unwind/walk.h"

enum call_kind {
	CALL_OUTSIDE_MODULES, /* Generated code, or no code at all. */
	CALL_NONE,
	CALL_INDIRECT,
	CALL_DIRECT,
};

enum { LONGEST_CALL = 7 };

/* `before` is the code that ends at `return_address`. */
enum call_kind decode_call(const uint8_t before[LONGEST_CALL], uint64_t return_address,
			   uint64_t *target);

/* What stands just before `return_address`. Sets *target for a direct call. */
enum call_kind call_before(struct walk_source *source, uint64_t return_address, uint64_t *target);

/* Whether a call, or a signal, can have put that address on the stack. */
bool is_return_address(struct walk_source *source, uint64_t address);

enum guess { GUESS_FAILED, GUESS_PROVEN, GUESS_MAY_SKIP };

/* Steps to the caller, or changes nothing. */
enum guess guess_caller(struct walk_source *source, struct registers *registers);
