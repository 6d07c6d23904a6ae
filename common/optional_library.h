/* common/optional_library.h: libraries that are loaded only when a flag needs them, so that the
 * programs start quickly. Every profiled program may start sleepyd as its private collector. */
#pragma once
#include "common/error.h"

#include <stddef.h>

struct optional_library {
	const char *file, *package;
	const char *needed_by; /* A flag or a variable. */
	const char *const *symbols;
	size_t symbol_count;
};

/* For a list of functions: the members of a struct that points to them, and their names. */
#define LIBRARY_POINTER(function) __typeof__(function) *(function);
#define LIBRARY_SYMBOL(function) #function,

/* Fills `pointers`, such a struct. The library stays loaded. */
MUST_CHECK bool optional_library_load(const struct optional_library *library, void *pointers,
				      struct error *err);
