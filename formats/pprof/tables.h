/* formats/pprof/tables.h: all of a pprof file but its samples, checked and put into a profile, and
 * what the file's own numbers stand for there. */
#pragma once
#include "common/key_set.h"
#include "formats/input/builder.h"
#include "formats/pprof/pprof.pb-c.h"

/* Turns a file's ids, which may be sparse, into positions in its table. */
struct id_table {
	size_t dense_count;    /* The first entries have the ids 1, 2, 3... */
	struct key_set others; /* The ids of those that follow. */
};

struct pprof_tables {
	struct profile *profile; /* Borrowed. All else starts zeroed. */
	ARRAY(const char *) strings;
	struct id_table mapping_ids, function_ids, location_ids;
	ARRAY(uint32_t) mappings, functions; /* The profile's index for each of the file's. */
	ARRAY(uint32_t) frames; /* The frames of each of the file's locations, back to back... */
	ARRAY(uint32_t) frame_ends; /* ...and where each location's end. */
};

MUST_CHECK bool pprof_tables_read(struct pprof_tables *tables, const Pprof__Profile *file,
				  struct error *err);
void pprof_tables_free(struct pprof_tables *tables);

MUST_CHECK bool pprof_tables_string(const struct pprof_tables *tables, int64_t at,
				    const char **text, struct error *err);
/* How many frames one of the file's samples has, and the most that a location stands for. */
size_t pprof_tables_depth(const struct pprof_tables *tables, const Pprof__Sample *entry);
size_t pprof_tables_most_inlined(const struct pprof_tables *tables);
/* Gives the builder the frames of one of the file's samples. */
MUST_CHECK bool pprof_tables_add_stack(const struct pprof_tables *tables,
				       const Pprof__Sample *entry, struct builder *builder,
				       struct error *err);
