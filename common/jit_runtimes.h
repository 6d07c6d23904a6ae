/* common/jit_runtimes.h: runtimes that compile as they run, and what makes them name their code. */
#pragma once

#define COMMENT_JIT_NAMES "jit_names" /* In a profile for which some runtime did. */

struct jit_runtime {
	const char *name;
	const char *variable; /* That takes the flags; NULL for the command line. */
	const char *flags;    /* With a space between them. */
	const char *trial;    /* An argument with which it starts and ends at once. */
};

/* Of a program or library, by its file's name; NULL for any other. */
const struct jit_runtime *jit_runtime_of(const char *path);
/* Such as `NODE_OPTIONS='--perf-basic-prof'`. The caller frees it. */
char *jit_runtime_advice(const struct jit_runtime *runtime);
