/* analysis/diff/twins.h: finds a line of the old version again by its text, in any function. */
#pragma once
#include "analysis/diff/table.h"

typedef ARRAY(struct twin) twins;

/* The caller frees the items. */
twins twins_of(const struct table *new);
/* The one unpaired line that has this line's text and some of its neighbours, or NULL. */
struct table_line *twins_find(const twins *index, const struct table_line *old);

/* NULL for a line whose text is not known. */
const struct line_print *print_of(const struct table_line *line);
/* Whether both are known, and are the same text throughout. */
bool is_same_source(const struct file_print *old, const struct file_print *new);
