#include "sampler/process.h"

#include "sampler/destination.h"
#include "sampler/engine/engine.h"
#include "sampler/gperftools.h"
#include "sampler/heap/heap.h"
#include "sampler/heap/sampling.h"
#include "sampler/instrument/calls.h"
#include "sampler/modules/coarse_clock.h"
#include "sampler/modules/dynamic.h"
#include "sampler/modules/modules.h"
#include "sampler/signal/action.h"
#include "sampler/signal/mask.h"
#include "sampler/sys/environment.h"
#include "sampler/sys/glibc.h"
#include "sampler/sys/libc.h"
#include "sampler/sys/message.h"
#include "sampler/sys/seccomp.h"
#include "sampler/sys/settings.h"
#include "sampler/thread_life.h"
#include "sampler/tick/labels_and_pause.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static void learn_seccomp(void)
{
	char *end;
	for (const char *at = environment_get(FORBIDDEN_CALLS_VARIABLE); at;
	     at = *end == ',' ? end + 1 : NULL) {
		long number = strtol(at, &end, 10);
		if (end != at)
			seccomp_forbid(number);
	}
	seccomp_look_for_unseen_filter();
}

static bool prepare_sampling(struct error *err)
{
	if (!engine_choose())
		return error_set(err, "the system refuses timer_create and setitimer, and %s",
				 seccomp_has_unseen_filter() && settings.engine != WIRE_ENGINE_PERF
					 ? "its seccomp filter might kill for perf_event_open; if "
					   "that call is allowed, set SLEEPY_ENGINE=perf"
					 : "perf_event_open too");
	struct thread *thread = thread_allocate();
	if (!thread || !threads_set_up())
		return error_set(err, "there is no memory for the sampler");
	action_find_restorer(libc.sigaction);
	if (!action_take_over())
		return error_set(err, "the system refuses a handler for SIGPROF");
	process.sampling = true;
	thread_adopt(thread, 0);
	return true;
}

static void exit_handler(int status, void *unused)
{
	(void)status, (void)unused;
	process_exit();
}

static bool start(struct error *err)
{
	learn_seccomp();
	/* gperftools' own heap profiler keeps its variable. */
	bool takes_heapprofile = environment_get("HEAPPROFILE") &&
				 !dynamic_first_definition("HeapProfilerStart").address;
	if (!settings_read(takes_heapprofile, err))
		return false;
	if (kernel_tid() != kernel_pid())
		return error_set(err, "libsleepy.so was loaded late; name it in LD_PRELOAD");
	modules_sync();
	if (settings.chosen && !(prepare_sampling(err) && calls_start(err)))
		return false;
	process.pid = kernel_pid();
	if (!destination_open(err))
		return false;

	/* Registered before anything of the program's, these run after all of it. */
	on_exit(exit_handler, NULL);
	__cxa_at_quick_exit(process_exit, NULL);
	__register_atfork(NULL, process_announce_child, process_after_fork_in_child, NULL);
	if (process.sampling) {
		thread_start_sampling(WIRE_THREAD_FIRST);
		calls_begin();
	}
	if (settings.heap)
		heap_begin();
	gperftools_begin();
	return true;
}

/* Under a system-wide preload it would record its own work, or start collectors without end. */
static bool is_a_collector(void)
{
	return strcmp(program_invocation_short_name, "sleepyd") == 0 &&
	       !environment_get("SLEEPY_OUTPUT");
}

/* Its checks would take our reading of stacks for the program's faults, and the time is its own. */
static bool runs_under_valgrind(void)
{
	return strstr(environment_get("LD_PRELOAD") ?: "", "/vgpreload_core-");
}

void process_start(void)
{
	static bool tried;
	if (tried || !environ)
		return;
	tried = true;
	int saved_errno = errno;
	libc_resolve_recent();
	if (!has_glibc() || is_a_collector() || runs_under_valgrind()) {
		engine_retire();
		errno = saved_errno;
		return;
	}
	coarse_clock_find();
	/* A set-user-ID program must not write where its caller's environment says. */
	struct error err;
	if (!getauxval(AT_SECURE) && !start(&err)) {
		engine_retire();
		message_print("not profiling %s: %s", program_invocation_short_name, err.message);
	}
	errno = saved_errno;
}

__attribute__((constructor)) static void start_at_the_latest(void)
{
	process_start();
	gperftools_reveal_variables(); /* A preloaded library's constructor runs last. */
}

void process_after_fork_in_child(void)
{
	if (!process.pid)
		return;
	process.pid = kernel_pid();
	struct thread *thread = current_thread;
	if (thread) {
		thread->tid = kernel_tid();
		engine_after_fork(thread);
	}
	modules_after_fork();
	calls_after_fork();
	connection_after_fork();
	mask_apply();
	if (thread)
		thread_start_sampling(WIRE_THREAD_FIRST);
	labels_after_fork();
	gperftools_after_fork();
}

void process_announce_child(void)
{
	struct wire_header record = { .size = sizeof record, .type = WIRE_SPAWN };
	connection_send(connection_current(), &record);
}

void process_exit(void)
{
	if (!in_own_process())
		return;
	int saved_errno = errno;
	if (current_thread)
		engine_stop(current_thread);
	calls_note_thread_name();
	heap_tell_lost_bytes();
	destination_close();
	errno = saved_errno;
}
