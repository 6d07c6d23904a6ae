/* common/memory.h: allocation and growing arrays. Running out of memory ends the process with a
 * message, so callers never check. Not for the sampler. */
#pragma once
#include "common/error.h"
#include "common/numbers.h"

#include <stdarg.h>
#include <stddef.h>

#define NEVER_NULL __attribute__((returns_nonnull))

NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xreallocarray(void *block, size_t count, size_t size);
NEVER_NULL void *xmemdup(const void *bytes, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL char *xstrndup(const char *text, size_t length);
NEVER_NULL PRINTF_LIKE(1) char *xasprintf(const char *format, ...);
NEVER_NULL __attribute__((format(printf, 1, 0))) char *xvasprintf(const char *format,
								  va_list arguments);

/* An array that starts zeroed and whose owner frees `items`. Growing moves the items. */
#define ARRAY(type)                     \
	struct {                        \
		type *items;            \
		size_t count, capacity; \
	}

/* Appends a value; a compound literal may follow as it is. */
#define ARRAY_PUSH(array, ...)                                                              \
	do {                                                                                \
		__typeof__(*(array).items) pushed_ = (__VA_ARGS__);                         \
		if (!(array).items || (array).count >= (array).capacity)                    \
			(array).items = array_make_room((array).items, &(array).capacity,   \
							(array).count + 1, sizeof pushed_); \
		(array).items[(array).count++] = pushed_;                                   \
	} while (0)

/* Declares `item` as a pointer to each element in turn. */
// NOLINTBEGIN(bugprone-macro-parentheses): `item` is a declarator.
#define ARRAY_FOREACH(item, array)                             \
	for (__typeof__(&*(array).items) item = (array).items; \
	     item && item < (array).items + (array).count; item++)
// NOLINTEND(bugprone-macro-parentheses)

/* Returns `items`, grown if need be to hold `wanted` elements. */
NEVER_NULL void *array_make_room(void *items, size_t *capacity, size_t wanted, size_t item_size);
