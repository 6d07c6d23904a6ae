#include "sampler/instrument/call_track.h"

#include "common/numbers.h"
#include "sampler/instrument/call_paths.h"
#include "sampler/instrument/calls.h"
#include "sampler/sys/own_memory.h"
#include "sampler/sys/process_state.h"
#include "sampler/thread/thread.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/prctl.h>

enum {
	/* Calls that are deeper still are counted, but their time is their caller's. */
	MAX_FRAME_BYTES = 8 << 20,
	MIN_FRAME_BYTES = 256 << 10,
	/* Past either, a new thread goes on with the paths of one that has ended. */
	SEPARATE_THREADS = 2048,
	SEPARATE_PATHS = CALL_PATH_LIMIT / 2,
};

_Thread_local struct track *current_track;
static struct track no_track;

static void vacate(struct track *track)
{
	track->shared->path = 0;
	own_unmap(track->base, (char *)(track->last + 1) - (char *)track->base);
	track->is_vacant = true;
}

static void vacate_if_deserted(struct track *track)
{
	uint32_t tid = track->unwatched_tid;
	if (tid && kernel_call(tgkill, process.pid, tid, 0) == -ESRCH &&
	    atomic_compare_exchange_strong(&track->unwatched_tid, &tid, 0))
		vacate(track);
}

static struct track *take_vacant_track(void)
{
	for (uint32_t i = load_shared(&counting.header.thread_count) - 1; i > 0; i--) {
		struct track *track = &counting.own->tracks[i];
		vacate_if_deserted(track);
		if (track->is_vacant && atomic_exchange(&track->is_vacant, false)) {
			track->tid = 0;
			return track;
		}
	}
	return NULL;
}

static struct track *take_track(void)
{
	struct call_header *header = &counting.header;
	bool is_crowded = load_shared(&header->thread_count) > SEPARATE_THREADS ||
			  load_shared(&header->path_count) > SEPARATE_PATHS;
	struct track *track = is_crowded ? take_vacant_track() : NULL;
	if (track)
		return track;
	uint32_t index = call_table_take(&header->thread_count, 1, CALL_MAX_THREADS);
	uint32_t root = index ? path_add_root(index) : 0;
	if (!root)
		return NULL;
	track = &counting.own->tracks[index];
	track->root = root;
	track->shared = &counting.table->threads[index];
	track->tid = current_thread ? current_thread->tid : (uint32_t)kernel_tid();
	return track;
}

static void note_name(struct track *track)
{
	kernel_call(prctl, PR_GET_NAME, track->name);
	call_table_publish_track(track);
}

static bool equip(struct track *track)
{
	const struct thread *thread = current_thread;
	track->stack_low = thread ? thread->stack_low : 0;
	track->stack_size = thread ? thread->stack_top - thread->stack_low : 0;
	size_t size = MIN(MAX(track->stack_size, MIN_FRAME_BYTES),
			  own_address_limit() == UINT64_MAX ? MAX_FRAME_BYTES : MIN_FRAME_BYTES);
	track->base = own_map(size, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
	track->is_vacant = !track->base;
	if (!track->base)
		return false;
	track->last = track->base + size / sizeof *track->base - 1;
	*track->base = (struct frame){ UINTPTR_MAX, UINTPTR_MAX, 0, 0, track->root, track->root };
	track->top = track->base;
	note_name(track);
	track->unwatched_tid = thread ? 0 : (uint32_t)kernel_tid();
	return true;
}

static void begin(void *unused)
{
	static atomic_bool warned;
	(void)unused;
	if (current_track) /* A handler has come first. */
		return;
	struct track *track = take_track();
	current_track = track && equip(track) ? track : &no_track;
	if (!current_track->top && !atomic_exchange(&warned, true))
		connection_warn("there was no room for some threads, whose calls were not counted");
}

struct track *track_begin(void)
{
	run_on_own_stack(begin, NULL);
	return current_track;
}

static struct track *counting_track(void)
{
	struct track *track = current_track;
	return track && track->top && counting.own->is_counting ? track : NULL;
}

void calls_note_thread_name(void)
{
	if (counting_track())
		note_name(current_track);
}

void calls_end_thread(void)
{
	struct track *track = counting_track();
	current_track = NULL; /* The last thread still has to run the handlers of exit. */
	if (!track)
		return;
	track_charge(track, track->top->path, 0);
	note_name(track);
	track->unwatched_tid = 0;
	vacate(track);
}

struct track *track_set_aside(void)
{
	struct track *track = current_track;
	current_track = &no_track;
	return track;
}

void track_after_fork(void)
{
	struct track *track = current_track;
	if (!track || !track->top)
		return;
	track->tid = kernel_tid();
	if (track->unwatched_tid)
		track->unwatched_tid = track->tid;
}
