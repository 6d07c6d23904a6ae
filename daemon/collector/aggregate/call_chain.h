/* daemon/collector/aggregate/call_chain.h: a call path as a stack, and the frames that it comes to
 * once it is named.
 *
 * The stack holds each call's function and its site. The two are joined only later, since the names
 * tell whether a site lies in the calling function or in code between that was not counted. */
#pragma once
#include "daemon/collector/code/stack.h"

struct call_link {
	struct frame *function; /* Its first address, or a marker. */
	struct frame *site;	/* NULL if unknown. */
	bool is_inlined;	/* If so, the site is in the function's own code. */
};

/* Both take the innermost call first. The first returns a reference. */
struct stack *call_chain_pack(const struct call_link *links, size_t count);
/* Reads the link at `*index`, which starts at 0, and moves on. False after the last. */
bool call_chain_next(const struct stack *stack, size_t *index, struct call_link *link);

/* Whether an inlined call had been left by an exception or a jump when `inner` was made. The
 * sampler cannot tell, as its function's real frame lives on. */
bool call_link_was_abandoned(const struct call_link *link, const struct call_link *inner);

struct named_frame {
	struct frame *frame;
	struct source_name name; /* Borrowed from the frame. */
};

typedef ARRAY(struct named_frame) named_frames;

/* Appends the frame of a function that is running. */
void named_frames_add_leaf(named_frames *frames, struct frame *function);
/* Appends the frames from the site of `call` out to `caller`, which is NULL at a thread's root. */
void named_frames_add_caller(named_frames *frames, const struct call_link *call,
			     struct frame *caller);
