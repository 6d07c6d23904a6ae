/* analysis/diff_remarks.h: what the reader of a diff must know besides its numbers. */
#pragma once
#include "analysis/diff_table.h"

void add_warnings(struct diff *diff, const struct table *old, const struct table *new);
