#include "sampler/instrument/call_overhead.h"

#include "sampler/instrument/call_paths.h"
#include "sampler/instrument/call_stack.h"
#include "sampler/instrument/call_track.h"
#include "sampler/instrument/import_calls.h"
#include "sampler/sys/libc.h"

enum { ROUNDS = 15, CALLS_PER_ROUND = 64 };

typedef void function(void);

static void do_nothing(void)
{
}

static void ignore_hook(void *entered, void *return_address)
{
	(void)entered, (void)return_address;
}

static void do_nothing_with_hooks(void)
{
	__cyg_profile_func_enter(do_nothing_with_hooks, __builtin_return_address(0));
	__cyg_profile_func_exit(do_nothing_with_hooks, __builtin_return_address(0));
	__asm__ volatile(""); /* No tail call. */
}

static void insert_in_order(int64_t *values, size_t count, int64_t value)
{
	for (; count > 0 && values[count - 1] > value; count--)
		values[count] = values[count - 1];
	values[count] = value;
}

/* All the time of an empty function, and of a loop that only calls it, is overhead. */
static struct overhead measure(function *volatile empty)
{
	int64_t in_callee[ROUNDS], in_caller[ROUNDS];
	for (size_t round = 0; round < ROUNDS; round++) {
		struct track *track = track_begin();
		if (!track->top)
			return (struct overhead){ 0, 0 };
		struct call_path *paths = counting.table->paths;
		const uint32_t *callee = &counting.own->paths[track->root].first_child;
		track_charge(track, track->root, 0);
		paths[track->root].ticks = paths[*callee].ticks = 0;
		for (volatile int i = 0; i < CALLS_PER_ROUND; i++)
			empty();
		insert_in_order(in_callee, round, paths[*callee].ticks / CALLS_PER_ROUND);
		insert_in_order(in_caller, round, paths[track->root].ticks / CALLS_PER_ROUND);
	}
	return (struct overhead){ in_callee[ROUNDS / 2], in_caller[ROUNDS / 2] };
}

static void measure_hooks(void)
{
	struct libc real = libc; /* The program's own hooks must not see this. */
	libc.__cyg_profile_func_enter = libc.__cyg_profile_func_exit = ignore_hook;
	hooks_are_on = true;
	counting.of_hook = measure(do_nothing_with_hooks);
	hooks_are_on = false;
	libc = real;
}

static void measure_imports(void)
{
	static function *const slot = do_nothing;
	uintptr_t own_code = (uintptr_t)do_nothing;
	uint32_t probe = probe_for_import(&slot, "", PROBE_TIMED, own_code, own_code);
	counting.of_import = measure((function *)import_entry_for(probe));
}

void overhead_measure(void)
{
	if (counting.header.modes & CALL_MODE_HOOKS)
		measure_hooks();
	if (counting.header.modes & CALL_MODE_IMPORTS)
		measure_imports();
}
