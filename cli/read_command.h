/* cli/read_command.h: what the commands that read profiles have in common: the options that choose
 * samples, the help for those, and how the command ends. */
#pragma once
#include "cli/commands.h"
#include "cli/options/options.h"
#include "report/selection.h"

#include <getopt.h>

/* What the command line asks for. */
struct reading {
	void *request; /* The command's own part. */
	struct selection_options options;
	struct pattern function; /* If the command takes one. */
	int status; /* A command that does not fail may set another than STATUS_DONE. */
};

struct reading_command {
	const char *name;
	const char *help;    /* The usage and the command's own options; the shared ones follow. */
	const char *example; /* Indented lines. */
	bool takes_function; /* Before the files. */
	const char *short_options;	   /* As for getopt, such as "n:"; or NULL. */
	const struct option *long_options; /* Each `val` is below 256. */
	/* Called for each of these, with its value or NULL. */
	bool (*apply)(void *request, int option, const char *value, struct error *err);
	/* Finds bad usage in the command line as a whole; or NULL. */
	bool (*check)(const struct reading *reading, struct error *err);
	/* Whether it draws on a timeline, if there is one; NULL if it never does. */
	bool (*uses_timeline)(const void *request);
	/* Whether a store's sums will not do, which lack that and the ids; NULL if they always
	 * will. */
	bool (*needs_windows)(const void *request);
	/* Sets what the options say of derived profiles; or NULL. */
	void (*ask_for_derived)(const void *request, struct selection_options *options);
	/* May switch the selection to one of those, before it is shown; or NULL. */
	bool (*choose)(const struct reading *reading, struct selection *selection,
		       struct error *err);
	/* One of these does the work. The first gets all the files merged, the second reads
	 * them. */
	bool (*show)(const struct reading *reading, const struct selection *selection,
		     struct error *err);
	bool (*run)(struct reading *reading, struct error *err);
};

/* Prints help or errors, and returns the exit status. */
int reading_main(const struct reading_command *command, void *request, int argc, char **argv);

static inline bool always(const void *request)
{
	(void)request;
	return true;
}
