/* sampler/sys/process_state.h: the facts of this process that every layer reads. */
#pragma once
#include "common/protocol/wire.h"
#include "sampler/sys/kernel.h"

#include <sys/types.h>

struct process {
	pid_t pid;     /* 0 unless the sampler has started. */
	bool sampling; /* False also in a member of a tree that SLEEPY_PROGRAMS leaves out. */
};

extern struct process process;

/* False in a child that shares our memory, as after vfork, or that was made behind libc's back.
 * Such a child has no ticks, and must not change our state. Safe in signal context. */
static inline bool in_own_process(void)
{
	long pid = process.pid ? kernel_pid() : 0;
	return process.pid && (pid == process.pid || pid < 0);
}

struct engine {
	enum wire_engine kind; /* WIRE_ENGINE_NONE until one is chosen. */
	int64_t period_ns;     /* What it really delivers. */
	int64_t kernel_tick_ns;
};

extern struct engine engine;

/* _dl_find_object, or NULL before glibc 2.35. It is looked up by name, since a reference, even a
 * weak one, would keep the library from loading there. */
struct dl_find_object;
extern int (*loader_find_object)(void *address, struct dl_find_object *found);
