#include "daemon/collector/aggregate/call_chain.h"

#include "common/cleanup.h"

static struct frame *no_site(void)
{
	static struct frame *marker;
	return marker ?: (marker = marker_frame("no site"));
}

static struct frame *inlined(void)
{
	static struct frame *marker;
	return marker ?: (marker = marker_frame("inlined"));
}

struct stack *call_chain_pack(const struct call_link *links, size_t count)
{
	AUTO_FREE struct frame **frames = xreallocarray(NULL, 3 * count + 1, sizeof *frames);
	size_t depth = 0;
	for (const struct call_link *link = links; link < links + count; link++) {
		frames[depth++] = link->function;
		if (link->is_inlined)
			frames[depth++] = inlined();
		frames[depth++] = link->site ?: no_site();
	}
	return stack_of(frames, depth);
}

bool call_chain_next(const struct stack *stack, size_t *index, struct call_link *link)
{
	if (*index + 1 >= stack->depth)
		return false;
	link->function = stack->frames[(*index)++];
	link->is_inlined = stack->frames[*index] == inlined();
	*index += link->is_inlined;
	link->site = stack->frames[(*index)++];
	link->site = link->site == no_site() ? NULL : link->site;
	return true;
}

static struct source_name own_name(const struct frame *function)
{
	return function->names.count ? function->names.items[function->names.count - 1]
				     : (struct source_name){ 0 };
}

void named_frames_add_leaf(named_frames *frames, struct frame *function)
{
	struct source_name name = own_name(function);
	name.line = name.start_line ?: name.line;
	ARRAY_PUSH(*frames, (struct named_frame){ function, name });
}

/* Among the functions that the site lies in; their number if it is none of them. */
static size_t find_caller(const struct call_link *call, const struct frame *caller)
{
	const char *wanted =
		caller && caller->kind != FRAME_IMPORT ? own_name(caller).function : NULL;
	for (size_t i = call->is_inlined; wanted && i < call->site->names.count; i++)
		if (strcmp(call->site->names.items[i].function ?: "", wanted) == 0)
			return i;
	return call->site->names.count;
}

bool call_link_was_abandoned(const struct call_link *link, const struct call_link *inner)
{
	if (!link->is_inlined || !link->site || !inner->site || link->site->names.count < 2)
		return false;
	const char *host = own_name(link->site).function,
		   *inners_host = own_name(inner->site).function,
		   *function = own_name(link->function).function;
	/* The debug information must know of the inlined call, and call it by the same name. */
	return host && inners_host && function && strcmp(host, inners_host) == 0 &&
	       strcmp(link->site->names.items[0].function ?: "", function) == 0 &&
	       find_caller(inner, link->function) == inner->site->names.count;
}

void named_frames_add_caller(named_frames *frames, const struct call_link *call,
			     struct frame *caller)
{
	struct frame *site = call->site;
	struct source_name name = caller ? own_name(caller) : (struct source_name){ 0 };
	size_t count = site ? site->names.count : 0, found = site ? find_caller(call, caller) : 0;
	if (site && call->function->kind == FRAME_IMPORT) {
		for (size_t i = 0; i < found; i++)
			ARRAY_PUSH(*frames, (struct named_frame){ site, site->names.items[i] });
		if (count == 0)
			ARRAY_PUSH(*frames, (struct named_frame){ .frame = site });
	}
	name.line = 0;
	if (found < count)
		ARRAY_PUSH(*frames, (struct named_frame){ site, site->names.items[found] });
	else if (caller)
		ARRAY_PUSH(*frames, (struct named_frame){ caller, name });
}
