/* sampler/transport/tracer.h: Yama shows blocked stacks only to the one process that a program
 * names with PR_SET_PTRACER, and to its descendants. None but a collector is named. Safe in signal
 * context. */
#pragma once
#include "common/protocol/ring.h"

/* `known` is the collector or an ancestor of it, or 0; `peer` is who listens. False if that is no
 * collector: it may be systemd, or the parent that made the socket, or be in an outer namespace. */
bool tracer_name(int known, int peer);
bool tracer_is_needed(void); /* Whether naming one makes a difference on this system. */

static inline bool tracer_is_wanted(struct ring_control *control)
{
	return atomic_load_explicit(&control->tracer_wanted, memory_order_relaxed) !=
	       atomic_load_explicit(&control->tracer_answered, memory_order_relaxed);
}

/* Names the collector that asks for it through the ring. `peer` is that connection's. */
void tracer_answer(struct ring_control *control, int peer);

/* From when the program names a tracer of its own, as crash handlers do, until it forks. */
void tracer_leave_to_program(bool is_programs);
