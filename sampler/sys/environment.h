/* sampler/sys/environment.h: the environment, reached directly. Shells replace getenv and setenv
 * with their own, which do not work before their main. */
#pragma once
#include "common/error.h"

#include <stddef.h>

/* NULL if the variable is unset or empty. */
const char *environment_get(const char *name);
bool environment_has(const char *name); /* Even if it is empty. */
MUST_CHECK bool environment_copy(const char *name, char *out, size_t size, struct error *err);

/* Whether the entry `NAME=value` sets the variable `name`, which may itself end in `=...`. */
bool environment_entry_sets(const char *entry, const char *name);

/* Like putenv: `assignment` must last. */
void environment_put(char *assignment);
