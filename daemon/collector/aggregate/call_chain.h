/* daemon/collector/aggregate/call_chain.h: a call path as a stack, and the frames that it comes to
 * once it is named.
 *
 * The stack holds each call's function and its site. The two are joined only later, since the names
 * tell whether a site lies in the calling function or in code between that was not counted. */
#pragma once
#include "daemon/collector/code/stack.h"

struct call_link {
	struct place *function; /* Its first address, or a marker. */
	struct place *site;	/* NULL if unknown. */
	bool is_inlined;	/* If so, the site is in the function's own code. */
};

/* Both take the innermost call first. The first returns a reference. */
struct stack *call_chain_pack(const struct call_link *links, size_t count);
/* Reads the link at `*index`, which starts at 0, and moves on. False after the last. */
bool call_chain_next(const struct stack *stack, size_t *index, struct call_link *link);

/* The place of a function that is known by the symbol through which it was imported. */
struct place *import_place(struct binary *binary, uint64_t address, const char *symbol);
bool place_is_import(const struct place *place);
uint64_t place_address(const struct place *place); /* For these and all other places. */

/* Whether an inlined call had been left by an exception or a jump when `inner` was made. The
 * sampler cannot tell, as its function's real frame lives on. */
bool call_link_was_abandoned(const struct call_link *link, const struct call_link *inner);

struct call_frame {
	struct place *place;
	struct source_name name; /* Borrowed from the place. */
};

typedef ARRAY(struct call_frame) call_frames;

/* Appends the frame of a function that is running. */
void call_frames_add_leaf(call_frames *frames, struct place *function);
/* Appends the frames from the site of `call` out to `caller`, which is NULL at a thread's root. */
void call_frames_add_caller(call_frames *frames, const struct call_link *call,
			    struct place *caller);
