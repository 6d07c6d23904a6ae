/* cli/record/program.h: what can be told of a command before it runs. */
#pragma once
#include <stdbool.h>

struct program_traits {
	const char *ignores_preload; /* Why it cannot be profiled, to end a sentence; or NULL. */
	const char *lacks_glibc;     /* The same, for one that can be sampled from outside. */
	bool needs_no_library; /* Yet it has a loader, as Go's position-independent programs do. */
	bool uses_shared_asan;
};

/* Searches PATH as the shell does. The caller frees the path; NULL if there is none. */
char *program_find(const char *command);

/* Takes a command, as program_find() does. A script has no traits. */
struct program_traits program_inspect(const char *command);
