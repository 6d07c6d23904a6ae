/* attach/attach.h: profiling a process that has no sampler in it.
 *
 * A remote sampler, which is a process of its own, samples the running threads from outside and
 * sends a private collector the records that a sampler would. The collector does the rest as usual.
 * The remote sampler outlives whoever started it for as long as it takes to leave no thread
 * disturbed. */
#pragma once
#include "common/error.h"
#include "common/protocol/process_tree.h"

#include <stddef.h>

enum attach_engine {
	ATTACH_AUTO, /* perf, and stops for the threads that perf cannot show. */
	ATTACH_PERF,
	ATTACH_PTRACE,
};

struct attach_plan {
	int pid;	 /* The one in hand. */
	const int *pids; /* Without a command: all that were named, the above among them. */
	size_t pid_count;
	bool skips_children;
	enum attach_engine engine;
	int64_t period_ns;
	bool has_wall;
	const char *labels;
	/* If set, the process is about to exec this, and its descendants are followed too. */
	char *const *command;
	/* The command has the preload, so only those that do not take it up are to be sampled. Such
	 * a plan needs no check. */
	bool has_preload;
	const char *programs; /* As SLEEPY_PROGRAMS; may be NULL. */
};

/* Whether the process can be profiled. A refusal names the rule and the cure. It may narrow the
 * engine to the one that the system allows. */
MUST_CHECK bool attach_check(struct attach_plan *plan, struct error *err);

/* The base of its argv[0]. The caller frees it. */
char *attach_program_name(int pid);

/* Returns once sampling has begun. The caller owns *control, a socket that becomes readable when
 * sampling has ended. Shutting down its writing side, or closing it, ends sampling, except that of
 * a command. */
MUST_CHECK bool attach_start(struct attach_plan *plan, const struct tree *tree, int *control,
			     struct error *err);
