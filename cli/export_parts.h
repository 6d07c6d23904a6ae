/* cli/export_parts.h: a profile's samples by thread or by process, and a file name for each. */
#pragma once
#include "formats/other/speedscope.h"

enum split { SPLIT_THREAD, SPLIT_PROCESS };

struct parts {
	ARRAY(struct sample_group) groups; /* The busiest first. */
};

/* A thread or process that changed its name goes by the one under which it has the most of
 * `type`. */
struct parts parts_find(const struct profile *profile, enum split split, size_t type);
void parts_free(struct parts *parts);

/* The title in letters, digits, `_` and `-`, and unlike all that `taken` holds, even to a file
 * system that ignores case. For the caller to free. */
struct key_set;
char *part_file_name(const char *title, struct key_set *taken);
