/* analysis/source.h: the source files that a profile names: where they are now, whether they have
 * changed, and the text that their lines had when it was recorded. */
#pragma once
#include "formats/profile/profile.h"

/* Where else to look. The owner frees the arrays' items; the strings are borrowed. */
struct source_search {
	/* `--source-dir`: each is tried with ever shorter ends of the recorded path. */
	ARRAY(const char *) folders;
	/* `OLD=NEW`: a recorded path that starts with the folder OLD is sought under NEW. */
	ARRAY(const char *) remappings;
};

enum source_state {
	SOURCE_MISSING,
	SOURCE_SAME,	  /* Its fingerprint matches. */
	SOURCE_UNCHECKED, /* The profile has no fingerprint of it. */
	SOURCE_DOUBTFUL,  /* Its time says that it may have changed, and nothing can tell. */
	SOURCE_CHANGED,	  /* Only the lines that their fingerprints find again have text. */
};

struct source_file {
	const char *path; /* Where it was found; NULL if missing. */
	enum source_state state;
	int64_t line_count; /* No later line has text. */
};

struct sources;

/* The profile and the search, which may be NULL, must outlive the result. */
struct sources *sources_create(const struct profile *profile, const struct source_search *search);
void sources_free(struct sources *sources); /* Accepts NULL. */

/* What these return is borrowed until sources_free(). `recorded` is a function's `file`. */

/* Never NULL. Each file is read once. */
const struct source_file *sources_find(struct sources *sources, const char *recorded);
/* The text that the line had, with its indentation and without its line end; NULL if that is not
 * known, so it is always safe to show beside the line's numbers. It may hold any bytes. */
const char *sources_line(struct sources *sources, const char *recorded, int64_t line);
/* Where that line is now, such as for a link to an editor; 0 if that is not known. */
int64_t sources_line_now(struct sources *sources, const char *recorded, int64_t line);

/* What to tell users, to follow the file's name: "has changed since the recording". NULL for a
 * state that needs no flag. */
const char *source_state_warning(enum source_state state);

/* For `AUTO(sources_release) struct sources *sources`. */
static inline void sources_release(struct sources **sources)
{
	sources_free(*sources);
}
