/* formats/load.h: from the paths that a user names to one profile. */
#pragma once
#include "formats/folder.h"
#include "formats/profile/profile.h"
#include "formats/sum_name.h"

/* Where a profile came from. Starts zeroed. */
struct provenance {
	ARRAY(char *) files; /* Those that count. */
	bool is_store;	     /* They are all windows that sleepyd stored. */
	int64_t first_unix_ns, last_unix_ns;
	const char *untimed; /* The first of the files that has no timeline, or NULL. */
};

enum { MOST_OFFSHOOTS = 4 };

/* Profiles that are made of each file while it is whole, and then cut and merged as it is. */
struct offshoots {
	unsigned wanted, timed; /* Bits: those to make, and those that keep their timelines. */
	void (*make)(const struct profile *profile, unsigned wanted, struct profile **out);
	/* The caller owns these, even after a failure. One is NULL if some file gave none. */
	struct profile *profiles[MOST_OFFSHOOTS];
};

/* Reads and merges files, and the profiles in and below folders. `count` is at least 1, and `-`
 * is standard input. Only the chosen files count, and there must be one. Those with a timeline
 * are cut to the chosen time. A file that does not say
 * when it was recorded goes by the time when it was last changed. The duration of a store is the
 * time for which it has any window.
 * On success the caller owns *out; an error names the file at fault. Free *provenance in either
 * case. */
MUST_CHECK bool profile_load(const char *const *paths, size_t count,
			     const struct file_choice *choice, struct offshoots *offshoots,
			     struct profile **out, struct provenance *provenance,
			     struct error *err);
/* Fails unless the profile has a timeline, and then names the file that has none. */
MUST_CHECK bool provenance_check_timeline(const struct provenance *provenance,
					  const struct profile *profile, const char *needer,
					  struct error *err);
void provenance_free(struct provenance *provenance);

/* The same in steps, for a caller that opens the files itself. Both arguments must outlive it. */
struct loader;
struct loader *loader_create(const struct file_choice *choice, struct provenance *provenance);
/* May take *profile, which is the file's. A failure leaves the loader as it was. */
MUST_CHECK bool loader_add(struct loader *loader, const struct listed_file *file,
			   struct profile **profile, struct error *err);
/* Whether these files are windows, and so many that sums are better. */
bool is_long_range(const struct file_choice *choice, const struct listed_file *files, size_t count);
/* Returns NULL if there is none, or it cannot be read. */
typedef struct profile *sum_reader(void *context, const struct sum_place *place);
/* From now on it makes a sum. It adds the stored ones that it can use, and sets the `is_summed` of
 * their windows; the caller then adds the others. */
void loader_add_sums(struct loader *loader, struct listed_file *windows, const sum_places *places,
		     sum_reader *read, void *context);
struct profile *loader_finish(struct loader *loader); /* NULL if no file counts. */
void loader_release(struct loader **loader);

/* Whether profile_load() would count this profile, which is that of `path`. */
bool time_span_holds(struct time_span span, const struct profile *profile, const char *path);
