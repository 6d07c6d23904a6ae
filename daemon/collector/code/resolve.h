/* daemon/collector/code/resolve.h: from the addresses of a walk to a stack of frames. */
#pragma once
#include "daemon/collector/code/address_space.h"
#include "unwind/trace.h"

/* With markers, with the interpreter's frames at their places, and without the sampler's own.
 * `script` may be NULL. Returns a reference. */
struct stack *resolve_trace(struct address_space *space, const struct trace *trace, bool is_rooted,
			    const struct script_stack *script);
