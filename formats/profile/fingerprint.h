/* formats/profile/fingerprint.h: what a profile remembers of its source files: hashes, never text.
 *
 * They let a view tell that a source has changed, and a diff follow lines that moved or were
 * edited. Each file has one comment, which starts with `#` so that pprof does not show it.
 * docs/reference/diff.md gives its form. */
#pragma once
#include "common/key_set.h"
#include "formats/profile/fingerprint_text.h"
#include "formats/profile/profile.h"

/* How many lines that are not blank are remembered on each side of a sampled one. */
enum { FINGERPRINT_NEIGHBOURS = 3 };

struct line_print {
	int64_t line;
	uint32_t hash;	 /* Of the text without its white space. */
	uint64_t sketch; /* Of its words; only for a sampled line. */
	bool is_sampled;
	bool is_disputed; /* Merged recordings saw different text here. */
};

/* What the files' times said when the profile was written. */
enum source_age {
	SOURCE_AGE_AS_BUILT,
	SOURCE_AGE_NEWER,  /* Than the binary: edited, or only touched. */
	SOURCE_AGE_EDITED, /* Newer, and written while the program ran. No lines are kept. */
};

struct file_print {
	const char *path; /* Borrowed from the profile. */
	uint64_t digest;
	enum source_age age;
	bool is_mixed;			/* Merged recordings saw different versions. */
	ARRAY(struct line_print) lines; /* In order; none is blank. */
};

struct fingerprints {
	ARRAY(struct file_print) files; /* In order of their paths. */
};

/* Reads the sources that the profile names, the busiest first and within bounds of size and time,
 * and adds their comments. A source that cannot be read is left out. `root_of`, which may be NULL,
 * says in which root (common/os/root.h) a module lies; its sources are sought there first. */
void fingerprints_record(struct profile *profile,
			 int (*root_of)(const char *path, const char *build_id));

/* Comments that are damaged, or of a later version, are passed over. */
struct fingerprints fingerprints_read(const struct profile *profile);
void fingerprints_free(struct fingerprints *prints);

/* These give NULL for what was not recorded. The second accepts NULL. */
const struct file_print *fingerprints_find(const struct fingerprints *prints, const char *path);
const struct line_print *file_print_find(const struct file_print *file, int64_t line);

/* Adds the comment for one file, given the numbers of its sampled lines. */
void fingerprint_add(struct profile *profile, const char *path, enum source_age age,
		     const struct source_text *text, const int64_t *sampled, size_t count);

/* Takes out the comments that tell of no sampled line beyond those that `known` has been shown. A
 * week of windows would otherwise keep the same lines ten thousand times. */
void fingerprints_drop_known(struct profile *profile, struct key_set *known);
