/* report/selection.h: the samples that the options of a reading command select. */
#pragma once
#include "analysis/select/filter.h"
#include "analysis/select/metric.h"
#include "analysis/source.h"
#include "analysis/waits/derive.h"
#include "formats/load.h"

/* Strings are borrowed from argv. All zeros selects everything. */
struct selection_options {
	ARRAY(const char *) paths; /* At least one. */
	const char *metric;
	struct file_choice files;
	struct filter filter;
	struct source_search source_search; /* For sources_create(). */
	ARRAY(const char *) binaries;
	/* Bits by enum derivation: what the command draws on besides, and needs timelines of. */
	unsigned derived, timed;
};

struct selection {
	struct provenance provenance;
	const char *stretch;	 /* As the user gave it, or NULL. */
	struct profile *loaded;	 /* The files, merged and cut. */
	struct profile *threads; /* Of that, the selected threads, states and labels. May be
				    `loaded` itself. */
	struct profile *profile; /* Of that, what the filters leave: the one to show. Likewise. */
	/* Of `threads`, so that its total is the base of percentages. The three have equal
	 * types. */
	struct metric metric;
	/* Where `loaded` is a derived profile, the files' own; or else NULL. */
	struct profile *recorded;
	/* Those that were asked for and could be made, unfiltered. */
	struct profile *derived[DERIVATIONS];
	const char *no_pace; /* Why it was not the critical path that was chosen, if that is worth
				telling. */
};

static inline const struct profile *selection_recorded(const struct selection *selection)
{
	return selection->recorded ?: selection->loaded;
}

/* selection_read() of all the paths, then selection_check(). Free *out even after a failure. */
MUST_CHECK bool selection_load(const struct selection_options *options, struct selection *out,
			       struct error *err);
/* For a command that keeps its paths apart. *out starts as all zeros. */
MUST_CHECK bool selection_read(const struct selection_options *options, const char *const *paths,
			       size_t count, struct selection *out, struct error *err);
/* Puts one of its derived profiles in the place of what was loaded. */
MUST_CHECK bool selection_switch(const struct selection_options *options,
				 struct selection *selection, enum derivation derivation,
				 struct error *err);
/* Tells of patterns and globs that match in none of the selections, and offers near names: as an
 * error if that leaves nothing to show, or else on stderr. */
MUST_CHECK bool selection_check(const struct selection_options *options,
				const struct selection *selections, size_t count,
				struct error *err);
/* Fails, and names the keys that there are, if no sample has a label of this one. */
MUST_CHECK bool selection_check_label(const struct selection *selection, const char *key,
				      struct error *err);
/* `needer` is a flag or a command, for the message. */
MUST_CHECK bool selection_check_timeline(const struct selection *selection, const char *needer,
					 struct error *err);
void selection_free(struct selection *selection);

/* Such as "2025-01-31 14:00:00 to 15:00:00", in local time. The caller frees it. */
NEVER_NULL char *selection_period(const struct selection *selection);

/* Says that `pattern` matches nothing, and offers the profile's near names. Returns false. */
bool error_no_match(struct error *err, const struct pattern *pattern,
		    const struct profile *profile);
