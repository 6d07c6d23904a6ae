#include "cli/read_command.h"

#include "analysis/waits/sum.h"
#include "common/cleanup.h"
#include "common/parse_time.h"
#include "common/suggest.h"
#include "report/terminal/messages.h"

#include <stdio.h>
#include <string.h>

static const char shared_help[] =
	"\n"
	"Choosing samples (a FILE may be a folder):\n"
	"  --metric NAME           wall, cpu, samples, elapsed (the critical path), work...\n"
	"  --thread GLOB           only these threads, by name or number\n"
	"  --process GLOB          only these processes, by name or number\n"
	"  --state GLOB            only these: running, runnable, blocked, futex...\n"
	"  --label KEY=GLOB        only with this label\n"
	"  --service GLOB          only these services of sleepyd's folder\n"
	"  --since T, --until T    only this time: 2h (ago), 2025-01-31T14:00\n"
	"  --between FROM,TO       only this stretch: seconds from the start, or times\n"
	"  --only P                show only matching frames\n"
	"  --except P              take matching frames out; their callers get the time\n"
	"  --focus P, --ignore P   keep, or drop, the samples that hold a matching frame\n"
	"P is Class::, Class::method or function (globs allowed), /regex/, file:GLOB or\n"
	"module:GLOB. Filters may be repeated.\n"
	"\n"
	"Finding code:\n"
	"  --source-dir DIR        look for source files in DIR too\n"
	"  --source-map OLD=NEW    sources recorded under OLD are now under NEW\n"
	"  --binary FILE           name bare addresses from this program or library\n";

enum shared_option {
	OPTION_FILTER = 256, /* Plus an enum filter_action. */
	OPTION_METRIC = OPTION_FILTER + FILTER_ACTIONS,
	OPTION_THREAD,
	OPTION_PROCESS,
	OPTION_STATE,
	OPTION_LABEL,
	OPTION_BETWEEN,
	OPTION_SERVICE,
	OPTION_SINCE,
	OPTION_UNTIL,
	OPTION_SOURCE_DIR,
	OPTION_SOURCE_MAP,
	OPTION_BINARY,
};

static const struct option shared_options[] = {
	{ "only", required_argument, NULL, OPTION_FILTER + FILTER_ONLY },
	{ "except", required_argument, NULL, OPTION_FILTER + FILTER_EXCEPT },
	{ "focus", required_argument, NULL, OPTION_FILTER + FILTER_FOCUS },
	{ "ignore", required_argument, NULL, OPTION_FILTER + FILTER_IGNORE },
	{ "metric", required_argument, NULL, OPTION_METRIC },
	{ "thread", required_argument, NULL, OPTION_THREAD },
	{ "process", required_argument, NULL, OPTION_PROCESS },
	{ "state", required_argument, NULL, OPTION_STATE },
	{ "label", required_argument, NULL, OPTION_LABEL },
	{ "between", required_argument, NULL, OPTION_BETWEEN },
	{ "service", required_argument, NULL, OPTION_SERVICE },
	{ "since", required_argument, NULL, OPTION_SINCE },
	{ "until", required_argument, NULL, OPTION_UNTIL },
	{ "source-dir", required_argument, NULL, OPTION_SOURCE_DIR },
	{ "source-map", required_argument, NULL, OPTION_SOURCE_MAP },
	{ "binary", required_argument, NULL, OPTION_BINARY },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

static bool add_pattern(struct filter *filter, enum filter_action action, const char *text,
			struct error *err)
{
	struct pattern pattern;
	if (!pattern_parse(text, &pattern, err))
		return false;
	ARRAY_PUSH(filter->patterns[action], pattern);
	return true;
}

static bool apply_shared(struct selection_options *options, int option, const char *value,
			 struct error *err)
{
	switch (option) {
	case OPTION_METRIC:
		options->metric = value;
		return true;
	case OPTION_THREAD:
		ARRAY_PUSH(options->filter.threads, value);
		return true;
	case OPTION_PROCESS:
		ARRAY_PUSH(options->filter.processes, value);
		return true;
	case OPTION_STATE:
		ARRAY_PUSH(options->filter.states, value);
		return true;
	case OPTION_LABEL:
		ARRAY_PUSH(options->filter.labels, value);
		return (*value != '=' && strchr(value, '=')) ||
		       error_set(err, "--label takes KEY=GLOB, not '%s'", value);
	case OPTION_BETWEEN:
		return stretch_parse("--between", value, &options->files.stretch, err);
	case OPTION_SERVICE:
		ARRAY_PUSH(options->files.services, value);
		return true;
	case OPTION_SINCE:
		return parse_moment("--since", value, &options->files.span.since_unix_ns, err);
	case OPTION_UNTIL:
		return parse_moment("--until", value, &options->files.span.until_unix_ns, err);
	case OPTION_SOURCE_DIR:
		ARRAY_PUSH(options->source_search.folders, value);
		return true;
	case OPTION_SOURCE_MAP:
		ARRAY_PUSH(options->source_search.remappings, value);
		return strchr(value, '=') ||
		       error_set(err, "--source-map takes OLD=NEW, not '%s'", value);
	case OPTION_BINARY:
		ARRAY_PUSH(options->binaries, value);
		return true;
	default:
		return add_pattern(&options->filter, option - OPTION_FILTER, value, err);
	}
}

static struct option *with_shared_options(const struct option *own)
{
	ARRAY(struct option) all = { 0 };
	for (; own->name; own++)
		ARRAY_PUSH(all, *own);
	for (size_t i = 0; i < COUNT_OF(shared_options); i++)
		ARRAY_PUSH(all, shared_options[i]);
	return all.items;
}

static bool take_operands(int argc, char **argv, const struct reading_command *command,
			  struct reading *reading, struct error *err)
{
	if (command->takes_function && argc - optind < 2)
		return error_set(err, "name a function, then a profile");
	if (command->takes_function && !pattern_parse(argv[optind++], &reading->function, err))
		return false;
	while (optind < argc)
		ARRAY_PUSH(reading->options.paths, argv[optind++]);
	return reading->options.paths.count ||
	       error_set(err, "name a profile, or a folder of them");
}

static bool parse(int argc, char **argv, const struct reading_command *command,
		  struct reading *reading, bool *wants_help, struct error *err)
{
	AUTO_FREE struct option *all = with_shared_options(command->long_options);
	AUTO_FREE char *letters = xasprintf(":h%s", command->short_options ?: "");
	for (int option; (option = getopt_long(argc, argv, letters, all, NULL)) != -1;) {
		if (option == 'h')
			return *wants_help = true;
		if (option == ':' || option == '?')
			return error_bad_option(err, option, argv, all);
		bool is_taken = option >= OPTION_FILTER
					? apply_shared(&reading->options, option, optarg, err)
					: command->apply(reading->request, option, optarg, err);
		if (!is_taken)
			return false;
	}
	return take_operands(argc, argv, command, reading, err) &&
	       time_span_check(&reading->options.files.span, "--since", "--until", err) &&
	       (!command->check || command->check(reading, err));
}

static void reading_free(struct reading *reading)
{
	struct selection_options *options = &reading->options;
	free(options->paths.items);
	free(options->files.services.items);
	filter_free(&options->filter);
	free(options->source_search.folders.items);
	free(options->source_search.remappings.items);
	free(options->binaries.items);
	pattern_free(&reading->function);
}

static bool run(const struct reading_command *command, struct reading *reading, struct error *err)
{
	reading->options.files.drops_timeline =
		!command->uses_timeline || !command->uses_timeline(reading->request);
	if (!(command->needs_windows && command->needs_windows(reading->request)) &&
	    !filter_needs_ids(&reading->options.filter))
		reading->options.files.sum_up = sum_of_window;
	if (command->ask_for_derived)
		command->ask_for_derived(reading->request, &reading->options);
	if (command->run)
		return command->run(reading, err);
	AUTO(selection_free) struct selection selection = { 0 };
	return selection_load(&reading->options, &selection, err) &&
	       (!command->choose || command->choose(reading, &selection, err)) &&
	       command->show(reading, &selection, err);
}

int reading_main(const struct reading_command *command, void *request, int argc, char **argv)
{
	AUTO(reading_free) struct reading reading = { .request = request };
	struct error err;
	bool wants_help = false;
	if (!parse(argc, argv, command, &reading, &wants_help, &err))
		return end_with_bad_usage(command->name, "%s", err.message);
	if (wants_help)
		printf("%s%s\nExample:\n%s", command->help, shared_help, command->example);
	else if (!run(command, &reading, &err))
		return end_with_error(&err);
	return end_after_output() ?: reading.status;
}
