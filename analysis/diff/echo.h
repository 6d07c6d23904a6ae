/* analysis/diff/echo.h: a change shows in every line above it and below it on the stack. This finds
 * the rows that only repeat what another row says. */
#pragma once
#include "analysis/diff/table.h"

/* The rows are by line, have their values, and are where the tables' lines say. */
void mark_echoes(struct diff *diff, const struct table *old, const struct table *new);
