/* cli/selection.h: the options that every reading command shares, and the samples they select.
 *
 *	AUTO(selection_options_free) struct selection_options options = { 0 };
 *	int status;
 *	if (!selection_parse(argc, argv, &syntax, &request, &options, &status))
 *		return status;
 *	AUTO(selection_free) struct selection selection = { 0 };
 *	if (!selection_load(&options, &selection, &err))
 *		return end_with_error(&err);
 */
#pragma once
#include "analysis/filter.h"
#include "analysis/metric.h"
#include "analysis/source.h"
#include "formats/load.h"

#include <getopt.h>

/* What a command adds to the shared options. */
struct command_syntax {
	const char *name;
	const char *help;    /* The usage and the command's own options; the shared ones follow. */
	const char *example; /* Indented lines. */
	const char *operand; /* What comes before the files, such as "a function"; or NULL. */
	const char *short_options;	   /* As for getopt, such as "n:"; or NULL. */
	const struct option *long_options; /* Each `val` is below 256; or NULL. */
	/* Called for each of these, with its value or NULL. */
	bool (*apply)(void *request, int option, const char *value, struct error *err);
};

/* Strings are borrowed from argv. All zeros selects everything. */
struct selection_options {
	const char *operand;
	ARRAY(const char *) paths; /* At least one. */
	const char *metric;
	struct time_span span;
	struct filter filter;
	struct source_search source_search; /* For sources_create(). */
	ARRAY(const char *) binaries;
};

struct selection {
	struct profile *loaded;	 /* The files, merged. */
	struct profile *threads; /* Of that, the selected threads. May be `loaded` itself. */
	struct profile *profile; /* Of that, what the filters leave: the one to show. Likewise. */
	/* Of `threads`, so that its total is the base of percentages. The three have equal types.
	 */
	struct metric metric;
};

/* False if the command is to end with *status: help or bad usage has been printed. */
MUST_CHECK bool selection_parse(int argc, char **argv, const struct command_syntax *syntax,
				void *request, struct selection_options *options, int *status);
void selection_options_free(struct selection_options *options);

/* selection_read() of all the paths, then selection_check(). Free *out even after a failure. */
MUST_CHECK bool selection_load(const struct selection_options *options, struct selection *out,
			       struct error *err);
/* For a command that keeps its paths apart. *out starts as all zeros. */
MUST_CHECK bool selection_read(const struct selection_options *options, const char *const *paths,
			       size_t count, struct selection *out, struct error *err);
/* Tells of patterns and globs that match in none of the selections, and offers near names: as an
 * error if that leaves nothing to show, or else on stderr. */
MUST_CHECK bool selection_check(const struct selection_options *options,
				const struct selection *selections, size_t count,
				struct error *err);
/* Fails, and names the keys that there are, if no sample has a label of this one. */
MUST_CHECK bool selection_check_label(const struct selection *selection, const char *key,
				      struct error *err);
void selection_free(struct selection *selection);

/* Says that `pattern` matches nothing, and offers the profile's near names. Returns false. */
bool error_no_match(struct error *err, const struct pattern *pattern,
		    const struct profile *profile);
