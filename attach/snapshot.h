/* attach/snapshot.h: a running thread's registers and stack at one moment, from either engine. */
#pragma once
#include "common/clock.h"
#include "common/memory.h"
#include "common/protocol/script.h"
#include "common/protocol/wire.h"
#include "unwind/registers.h"
#include "unwind/trace.h"

struct snapshot {
	struct registers registers;
	const struct script_stack *script; /* May be NULL. */
	struct stack_copy stack;	   /* Its bytes are borrowed. */
	int64_t time_ns;		   /* 0 for just now. */
	unsigned kernel_work; /* WIRE_SAMPLE_SYSTEM_CALL, WIRE_SAMPLE_PAGE_FAULT or 0. */
};
