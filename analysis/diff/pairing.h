/* analysis/diff/pairing.h: which functions and lines of two versions are the same ones. */
#pragma once
#include "analysis/diff/table.h"

/* These set the partners in both tables, and are called in this order. */
void pair_functions(struct table *old, struct table *new);
void pair_lines(struct table *old, struct table *new);
