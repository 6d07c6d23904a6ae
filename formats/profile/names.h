/* formats/profile/names.h: the parts of a function's name, in C++, Rust, Fortran, Go and Java. */
#pragma once
#include "common/memory.h"

/* These return a copy for the caller to free. */

/* Only scopes and name: `int ns::Vec<int>::at(long) const` gives `ns::Vec::at`, and
 * `<a::B as c::D>::e` gives `a::B::e`. Scopes are joined by `::` in every language. */
NEVER_NULL char *name_plain(const char *name);
/* The innermost class or namespace, as in a plain name; empty if there is none. A lambda has that
 * of the function which holds it. */
NEVER_NULL char *name_class(const char *name);
/* What stands within angle brackets is left out. */
NEVER_NULL char *name_without_templates(const char *name);
/* For narrow columns: also without Go's import path. */
NEVER_NULL char *name_shortened(const char *name);

/* What follows the first `::` that is outside all brackets, or NULL. */
const char *name_after_scope(const char *name);
