#include "cli/report.h"

#include "cli/commands.h"
#include "cli/messages.h"
#include "common/cleanup.h"
#include "formats/load.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <string.h>

enum { TEXT_ROWS = 20, SUMMARY_ROWS = 10 };

static const char help[] =
	"Usage: sleepy report [OPTION...] FILE...\n"
	"\n"
	"Shows what was on the stack, and for how much of the time. Each FILE is a pprof\n"
	"profile or a folder of them; several are merged.\n"
	"\n"
	"  --by line|function      what a row is (default: line; site means the same)\n"
	"  --sort total|self       rank with callees or without (default: total)\n"
	"  --top N                 show N rows; 0 shows all (default: 20 as text, else all)\n"
	"  --metric NAME           wall, cpu, samples... (default: the profile's own)\n"
	"  --format text|json|csv  (default: text)\n"
	"  -h, --help              show this help\n";

enum format { FORMAT_TEXT, FORMAT_JSON, FORMAT_CSV };

struct request {
	struct ranking_options ranking;
	const char *metric;
	enum format format;
	size_t top; /* 0 if not given. */
	bool wants_help;
};

struct choice {
	const char *word; /* NULL ends a list. */
	int value;
};

static const struct choice groupings[] = {
	{ "site", GROUP_BY_LINE },
	{ "line", GROUP_BY_LINE },
	{ "function", GROUP_BY_FUNCTION },
	{ 0 },
};
static const struct choice orderings[] = {
	{ "total", ORDER_BY_TOTAL },
	{ "self", ORDER_BY_SELF },
	{ 0 },
};
static const struct choice formats[] = {
	{ "text", FORMAT_TEXT },
	{ "json", FORMAT_JSON },
	{ "csv", FORMAT_CSV },
	{ 0 },
};

/* Returns the word's value, or -1 with `err` set. */
static int choose(const char *option, const char *word, const struct choice *choices,
		  struct error *err)
{
	char words[256] = "";
	for (const struct choice *choice = choices; choice->word; choice++) {
		if (strcmp(word, choice->word) == 0)
			return choice->value;
		size_t used = strlen(words);
		snprintf(words + used, sizeof words - used, "%s%s", used ? "|" : "", choice->word);
	}
	error_set(err, "%s takes %s, not '%s'", option, words, word);
	return -1;
}

static bool parse_top(const char *text, size_t *top, struct error *err)
{
	char *end;
	errno = 0;
	size_t number = strtoul(text, &end, 10);
	if (!isdigit((unsigned char)*text) || *end || errno)
		return error_set(err, "--top takes a whole number, not '%s'", text);
	*top = number ? number : SIZE_MAX;
	return true;
}

/* `word` is the argument in which getopt found the option. */
static bool apply_option(struct request *request, int option, const char *word, struct error *err)
{
	int value;
	switch (option) {
	case 'b':
		request->ranking.grouping = value = choose("--by", optarg, groupings, err);
		return value >= 0;
	case 's':
		request->ranking.ordering = value = choose("--sort", optarg, orderings, err);
		return value >= 0;
	case 'f':
		request->format = value = choose("--format", optarg, formats, err);
		return value >= 0;
	case 't':
		return parse_top(optarg, &request->top, err);
	case 'm':
		request->metric = optarg;
		return true;
	case 'h':
		request->wants_help = true;
		return true;
	case ':':
		return error_set(err, "%s needs a value", word);
	default:
		return optopt ? error_set(err, "unknown option '-%c'", optopt)
			      : error_set(err, "unknown option '%s'", word);
	}
}

static bool parse_options(int argc, char **argv, struct request *request, struct error *err)
{
	static const struct option options[] = {
		{ "by", required_argument, NULL, 'b' },
		{ "sort", required_argument, NULL, 's' },
		{ "top", required_argument, NULL, 't' },
		{ "metric", required_argument, NULL, 'm' },
		{ "format", required_argument, NULL, 'f' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;)
		if (!apply_option(request, option, argv[optind - 1], err))
			return false;
	if (!request->top)
		request->top = request->format == FORMAT_TEXT ? TEXT_ROWS : SIZE_MAX;
	return optind < argc || request->wants_help ||
	       error_set(err, "name a profile, or a folder of them");
}

static bool print_report(const struct request *request, const char *const *paths, size_t count,
			 FILE *out, struct error *err)
{
	static void (*const printers[])(const struct report *, FILE *) = {
		[FORMAT_TEXT] = report_print_text,
		[FORMAT_JSON] = report_print_json,
		[FORMAT_CSV] = report_print_csv,
	};
	AUTO(profile_release) struct profile *profile = NULL;
	if (!profile_load(paths, count, &profile, err))
		return false;
	struct report report = { .profile = profile };
	if (!metric_select(profile, request->metric, &report.metric, err))
		return error_prefix(err, "%s%s", paths[0], count > 1 ? " and the others" : "");

	struct ranking_options options = request->ranking;
	options.hide_start_up = request->format == FORMAT_TEXT;
	report.ranking = ranking_compute(profile, &report.metric, &options);
	report.shown = MIN(request->top, report.ranking.rows.count);
	printers[request->format](&report, out);
	ranking_free(&report.ranking);
	return true;
}

int command_report(int argc, char **argv)
{
	struct request request = { 0 };
	struct error err;
	if (!parse_options(argc, argv, &request, &err))
		return end_with_bad_usage("report", "%s", err.message);
	if (request.wants_help)
		fputs(help, stdout);
	else if (!print_report(&request, (const char *const *)argv + optind, argc - optind, stdout,
			       &err))
		return end_with_error(&err);
	return end_after_output();
}

bool report_summary(const char *path, FILE *out, struct error *err)
{
	return print_report(&(struct request){ .top = SUMMARY_ROWS }, &path, 1, out, err);
}
