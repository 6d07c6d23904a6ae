/* daemon/collector/code/call_filter.h: SLEEPY_ONLY and SLEEPY_EXCEPT, which say whose calls are
 * recorded. */
#pragma once
#include "daemon/collector/code/binary.h"

struct function_filter;

/* Each is a list as in common/comma_list.h. NULL if both are empty. A pattern that makes no sense
 * matches nothing, and is described in `problem`, which is otherwise left alone. */
struct function_filter *function_filter_create(const char *only, const char *except,
					       struct error *problem);
void function_filter_free(struct function_filter *filter); /* Accepts NULL. */

/* `function` is a function's first address, and has been named. Accepts a NULL filter. */
bool function_filter_excludes(const struct function_filter *filter, const struct frame *function);

/* Whether a list may hold a regular expression. A few bytes of one can exhaust the stack or the
 * memory inside libc, so only a client that could kill the collector anyway may bring them. */
bool function_filter_has_regex(const char *list);
