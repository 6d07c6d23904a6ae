/* A longjmp, an exception or a switch of coroutines leaves frames without a word. So each frame is
 * known by where its return address is kept: it has been abandoned once the thread is above that
 * place, or the place holds something else. */
#include "sampler/instrument/call_stack.h"

#include "common/numbers.h"
#include "common/tick_path.h"
#include "sampler/instrument/call_code.h"
#include "sampler/instrument/call_paths.h"
#include "sampler/instrument/call_track.h"
#include "sampler/thread/thread.h"

#define HOT static inline __attribute__((always_inline))

/* Set in positions on the thread's own stack, so that those on any other count as deeper. Only
 * that stack is sure to stay mapped. */
#define OWN_STACK (UINT64_C(1) << 62)

enum { MAX_FRAME_WORDS = 8 << 20 };
enum { LOOSE_BYTES = 256 }; /* A function's SP may rise this much above where its hook saw it. */

bool hooks_are_on;

HOT bool is_on_own_stack(const struct track *track, const uintptr_t *word)
{
	return (uintptr_t)word - track->stack_low < track->stack_size;
}

HOT uintptr_t position_of(const struct track *track, const uintptr_t *slot)
{
	return (uintptr_t)slot | (is_on_own_stack(track, slot) ? OWN_STACK : 0);
}

HOT const uintptr_t *slot_of(const struct frame *frame)
{
	return (const uintptr_t *)(frame->position & ~OWN_STACK);
}

HOT uint32_t probe_of(const struct frame *frame)
{
	return counting.own->paths[frame->path].shared.probe;
}

HOT bool comes_from_import(const struct frame *frame)
{
	return import_is_return(frame->return_address) &&
	       counting.own->probes[probe_of(frame)].kind == PROBE_TIMED;
}

/* A local array can be a handler's or a coroutine's stack, and is then none of the thread's own. */
HOT bool is_in_array_of(const struct frame *frame, uintptr_t position)
{
	return __builtin_expect(position > frame->locals && position < frame->position, false);
}

HOT struct frame *first_alive(const struct track *track, uintptr_t position)
{
	struct frame *frame = track->top;
	while (frame != track->base &&
	       (frame->position < position ||
		(frame->position & OWN_STACK && *slot_of(frame) != frame->return_address)))
		frame--;
	return frame;
}

/* The innermost frame that a call whose return address is at `position` can have come from. Both
 * this and find_above() may correct the position. */
HOT struct frame *find_caller(const struct track *track, uintptr_t *position)
{
	struct frame *frame = first_alive(track, *position);
	if (is_in_array_of(frame, *position))
		frame = first_alive(track, *position &= ~OWN_STACK);
	return frame;
}

HOT struct frame *above(struct frame *frame, uintptr_t position)
{
	while (frame->position <= position)
		frame--;
	return frame;
}

HOT struct frame *find_above(const struct track *track, uintptr_t *position)
{
	struct frame *frame = above(track->top, *position);
	if (is_in_array_of(frame, *position))
		frame = above(track->top, *position &= ~OWN_STACK);
	return frame;
}

HOT void return_to_frame(struct track *track, struct frame *frame)
{
	track->top = frame;
	track->shared->path = frame->path;
}

HOT void leave(struct track *track, const struct frame *own, struct frame *caller, int64_t overhead)
{
	track_charge(track, own->path, overhead);
	return_to_frame(track, caller);
}

/* A handler that comes in between uses the same place, so the frame is then written again. */
HOT void push(struct track *track, struct frame *caller, struct frame frame)
{
	uint64_t pushes;
	do {
		pushes = ++track->pushes;
		track->top = caller;
		atomic_signal_fence(memory_order_seq_cst);
		caller[1] = frame;
		atomic_signal_fence(memory_order_seq_cst);
		return_to_frame(track, caller + 1);
		atomic_signal_fence(memory_order_seq_cst);
	} while (track->pushes != pushes);
}

/* The time that goes into adding a path is nobody's. */
static uint32_t add_path(struct track *track, struct path_key key, enum call_path_kind kind)
{
	uint32_t path = path_add(key, kind, track->root);
	track_charge(track, track->root, 0);
	return path;
}

/* Counts the call, and returns its frame but for where that is. */
HOT struct frame count(struct track *track, const struct frame *caller, uint32_t probe,
		       uintptr_t site, enum call_path_kind kind, int64_t overhead)
{
	track_charge(track, caller->path, overhead);
	struct path_key key = { caller->context, probe, site };
	uint32_t path = path_find(key) ?: add_path(track, key, kind);
	add_within_thread((int64_t *)&counting.table->paths[path].calls, !counting.is_paused);
	return (struct frame){ .function = counting.own->probes[probe].function,
			       .path = path,
			       .context = counting.own->paths[path].shared.context };
}

HOT struct track *counting_track(void)
{
	if (!counting.own->is_counting)
		return NULL;
	struct track *track = current_track ?: track_begin();
	return track->top ? track : NULL;
}

static const uintptr_t *search_for_slot(const struct track *track, const uintptr_t *sp,
					uintptr_t return_address)
{
	for (const uintptr_t *slot = sp + 1; slot < sp + MAX_FRAME_WORDS; slot++) {
		if ((uintptr_t)slot % PAGE_BYTES == 0 && !is_on_own_stack(track, slot) &&
		    !page_is_readable((uintptr_t)slot))
			break;
		if (*slot == return_address)
			return slot;
	}
	return sp + 1;
}

/* The compiler tells the return address, but not where it is. Without an unwind table, a stale copy
 * may be taken for it. */
ON_TICK_PATH HOT const uintptr_t *find_slot(const struct track *track, const struct probe *probe,
					    const uintptr_t *sp, const uintptr_t *bp,
					    uintptr_t return_address)
{
	if (probe->slot_base != SLOT_UNKNOWN)
		return (probe->slot_base == SLOT_FROM_BP ? bp : sp) + probe->slot_word;
	bool has_frame_pointer = bp > sp && (uintptr_t)bp % sizeof *bp == 0 &&
				 is_on_own_stack(track, sp) && is_on_own_stack(track, bp + 1) &&
				 bp[1] == return_address;
	return has_frame_pointer ? bp + 1 : search_for_slot(track, sp, return_address);
}

/* A hook that is reached again within one real frame has been left by a jump. */
HOT struct frame *skip_earlier_entry(struct frame *caller, uintptr_t position, uint32_t probe)
{
	for (struct frame *frame = caller; frame->position == position; frame--)
		if (probe_of(frame) == probe)
			return frame - 1;
	return caller;
}

struct new_hook {
	uintptr_t return_address, function;
	uint32_t probe;
};

static void learn_hook(void *argument)
{
	struct new_hook *hook = argument;
	hook->probe = probe_for_hook(hook->return_address, hook->function);
}

/* Apart, so that little of the program's stack is in use on the way to the sampler's. */
__attribute__((noinline)) static void charge_all(struct track *track, uint32_t path)
{
	track_charge(track, path, 0);
}

__attribute__((noinline)) static uint32_t add_hook_probe(uintptr_t hook_return, uintptr_t function)
{
	struct track *track = counting_track();
	if (!track)
		return 0;
	charge_all(track, track->top->path);
	struct new_hook hook = { hook_return, function, 0 };
	run_on_own_stack(learn_hook, &hook);
	charge_all(track, track->root);
	return hook.probe;
}

void hook_entered(uintptr_t function, uintptr_t return_address, const uintptr_t *sp,
		  const uintptr_t *bp)
{
	uint32_t index = probe_find(*sp, function) ?: add_hook_probe(*sp, function);
	struct track *track = index && !counting.table->excluded[index] ? counting_track() : NULL;
	if (!track)
		return;
	const struct probe *probe = &counting.own->probes[index];
	const uintptr_t *slot = find_slot(track, probe, sp, bp, return_address);
	uintptr_t position = position_of(track, slot);
	struct frame *caller = find_caller(track, &position);
	caller = probe->kind == PROBE_ENTRY && !import_is_return(return_address)
			 ? above(caller, position)
			 : skip_earlier_entry(caller, position, index);
	bool shares_frame = caller->position == position;
	if (shares_frame && caller->function == function && comes_from_import(caller))
		return; /* It has been counted on its way here. */
	struct frame frame =
		count(track, caller, index, shares_frame ? *sp : return_address,
		      shares_frame ? CALL_PATH_INLINED : CALL_PATH_CALL, counting.of_hook.caller);
	frame.position = position;
	frame.locals =
		shares_frame ? caller->locals : position - (slot - sp) * sizeof *sp + LOOSE_BYTES;
	frame.return_address = *slot;
	if (caller < track->last)
		push(track, caller, frame);
}

/* NULL if the function is excluded, or was entered before the counting began. `alive` is the
 * innermost frame above the hook. Where that is a tail call, the function's own is gone already. */
HOT struct frame *find_own_frame(const struct track *track, struct frame *alive, uintptr_t function,
				 bool is_tail_call)
{
	for (struct frame *frame = alive + 1; is_tail_call && frame <= track->top; frame++)
		if (frame->function == function)
			return frame;
	for (struct frame *frame = alive;
	     frame != track->base && frame->position == alive->position; frame--)
		if (frame->function == function)
			return frame;
	return NULL;
}

void hook_left(uintptr_t function, uintptr_t return_address, const uintptr_t *sp)
{
	struct track *track = current_track;
	if (!track || !track->top || !counting.own->is_counting)
		return;
	uintptr_t position = position_of(track, sp);
	struct frame *alive = find_above(track, &position);
	struct frame *own = find_own_frame(track, alive, function, *sp == return_address);
	if (own && comes_from_import(own))
		return_to_frame(track, own);
	else if (own)
		leave(track, own, MIN(own - 1, alive), counting.of_hook.callee);
	else if (alive != track->top)
		leave(track, alive, alive, 0);
}

void import_entered(uint32_t index, const uintptr_t *slot, uintptr_t site, bool is_timed)
{
	struct track *track = counting_track();
	if (!track)
		return;
	const struct probe *probe = &counting.own->probes[index];
	uintptr_t position = position_of(track, slot);
	if (probe->kind != PROBE_TIMED) /* Until now, the abandoned frames were still running. */
		track_charge(track, track->top->path, 0);
	struct frame *caller = find_caller(track, &position);
	if (site)
		caller = above(caller, position);
	return_to_frame(track, caller);
	if (probe->kind == PROBE_WATCHED || counting.table->excluded[index])
		return;
	struct frame frame = count(track, caller, index, site, CALL_PATH_CALL,
				   is_timed ? counting.of_import.caller : 0);
	frame.position = frame.locals = position;
	frame.return_address = *slot;
	if (is_timed && caller < track->last)
		push(track, caller, frame);
}

void import_left(const uintptr_t *slot)
{
	struct track *track = current_track;
	if (!track || !track->top || !counting.own->is_counting)
		return;
	uintptr_t position = position_of(track, slot);
	struct frame *alive = find_above(track, &position);
	struct frame *own = above(track->top, position - 1);
	if (alive != track->top)
		leave(track, own, alive, own != alive ? counting.of_import.callee : 0);
}
