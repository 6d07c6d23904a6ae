/* analysis/diff/remarks.h: what the reader of a diff must know besides its numbers. */
#pragma once
#include "analysis/diff/table.h"

void add_warnings(struct diff *diff, const struct table *old, const struct table *new);
