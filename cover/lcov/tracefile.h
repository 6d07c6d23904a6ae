/* cover/lcov/tracefile.h: counts as lcov tracefiles.
 *
 * No record that all versions of lcov read has a function's last line, but all skip what follows a
 * comma in TN. There each FN record has an entry: its last line, or FIRST-LAST if it was moved. */
#pragma once
#include "common/error.h"
#include "cover/lcov/counts.h"

#include <stdio.h>

/* These add to `counts`. An error names the file and the line, and leaves part of it added. */
MUST_CHECK bool tracefile_parse(FILE *in, const char *name, struct counts *counts,
				struct error *err);
MUST_CHECK bool tracefile_read(const char *path, struct counts *counts, struct error *err);
/* The same, but only a regular file has anything to add. */
MUST_CHECK bool tracefile_read_if_there(const char *path, struct counts *counts, struct error *err);

/* The rest sort `counts` first. */
void tracefile_print(FILE *out, struct counts *counts);
MUST_CHECK bool tracefile_write(const char *path, struct counts *counts, struct error *err);
/* Merges what the file holds into `counts`, and writes the result back. Several processes may do
 * that at once. */
MUST_CHECK bool tracefile_update(const char *path, struct counts *counts, enum counts_rule rule,
				 struct error *err);

enum { TRACEFILE_FIELDS_BEFORE_HITS = 3 }; /* Of an MCDC record. */
