#include "cli/diff.h"

#include "cli/commands.h"
#include "cli/diff_runs.h"
#include "cli/html.h"
#include "cli/messages.h"
#include "cli/options.h"
#include "common/cleanup.h"

#include <math.h>

enum { TEXT_ROWS = 20 };

struct request {
	struct diff_options options;
	enum output_format format;
	size_t top; /* 0 if not given. */
	bool shows_echoes;
	double fail_above; /* NAN if not given. */
	const char *html_path;
};

/* Unlike a share, a rise can be more than 100%. */
static bool parse_rise(const char *text, double *percent, struct error *err)
{
	char *end;
	*percent = strtod(text, &end);
	if (end == text || end[*end == '%'] || !isfinite(*percent) || *percent < 0)
		return error_set(err, "--fail-above takes a percentage, such as 5, not '%s'", text);
	return true;
}

static bool apply_option(void *data, int option, const char *value, struct error *err)
{
	static const char *const kinds[] = { "line", "function", NULL };
	struct request *request = data;
	switch (option) {
	case 'b': {
		int kind = option_choice("--by", value, kinds, err);
		request->options.by_function = kind == 1;
		return kind >= 0;
	}
	case 's':
		return request->options.self = true;
	case 'a':
		return request->shows_echoes = true;
	case 'F':
		return parse_rise(value, &request->fail_above, err);
	case 'f':
		return option_format(value, &request->format, err);
	case 'H':
		request->html_path = value;
		return true;
	default:
		return option_limit("--top", value, &request->top, err);
	}
}

static const struct command_syntax syntax = {
	.name = "diff",
	.help = "Usage: sleepy diff [OPTION...] OLD NEW\n"
		"\n"
		"Shows what changed between two versions, the largest change first. Lines that\n"
		"moved or were edited are paired. OLD and NEW may be folders: each file is a run.\n"
		"\n"
		"  --by line|function      what a row is (default: line)\n"
		"  --self                  compare time without callees\n"
		"  --fail-above PERCENT    exit with 3 if a row, or the whole, rose significantly\n"
		"                          by more than this share of the old total\n"
		"  --top N                 show N rows; 0 shows all (default: 20 as text, else "
		"all)\n"
		"  --all                   also show the lines that only repeat another's change\n"
		"  --format text|json|csv  (default: text)\n"
		"  --html FILE             also write the comparison as a web page\n",
	.example = "  sleepy diff before.pb.gz after.pb.gz\n"
		   "  sleepy diff --metric cpu --fail-above 5 runs/main runs/branch\n",
	.long_options = (const struct option[]){ { "by", required_argument, NULL, 'b' },
						 { "self", no_argument, NULL, 's' },
						 { "fail-above", required_argument, NULL, 'F' },
						 { "top", required_argument, NULL, 't' },
						 { "all", no_argument, NULL, 'a' },
						 { "format", required_argument, NULL, 'f' },
						 { "html", required_argument, NULL, 'H' },
						 { 0 } },
	.apply = apply_option,
};

static bool write_page(const struct diff *diff, const struct source_search *search,
		       const char *path, struct error *err)
{
	struct bytes page = html_diff(diff, search);
	bool written = file_write(path, page, FILE_CACHED, err);
	free(page.data);
	return written;
}

static int present(const struct request *request, const struct selection_options *options,
		   const struct versions *versions, const struct diff *diff)
{
	static void (*const printers[])(const struct diff_view *) = {
		[OUTPUT_TEXT] = diff_print_text,
		[OUTPUT_JSON] = diff_print_json,
		[OUTPUT_CSV] = diff_print_csv,
	};
	size_t top = request->top ?: request->format == OUTPUT_TEXT ? TEXT_ROWS : SIZE_MAX;
	AUTO(scene_free)
	struct scene old = scene_create(options, &versions->merged[OLD], KEEP_IDLE_THREADS, stdout);
	AUTO(scene_free)
	struct scene new = scene_create(options, &versions->merged[NEW], KEEP_IDLE_THREADS, stdout);
	struct diff_view view = { diff, &old, &new, top, request->shows_echoes };
	struct error err;
	if (request->html_path &&
	    !write_page(diff, &options->source_search, request->html_path, &err))
		return end_with_error(&err);
	printers[request->format](&view);

	int status = end_after_output();
	if (status != STATUS_DONE || isnan(request->fail_above))
		return status;
	const struct diff_row *rise = diff_rise_above(diff, request->fail_above);
	if (!rise)
		return STATUS_DONE;
	diff_describe_rise(diff, rise, request->fail_above, &err);
	print_warning(&err);
	return STATUS_ABOVE_LIMIT;
}

int command_diff(int argc, char **argv)
{
	struct request request = { .fail_above = NAN };
	AUTO(selection_options_free) struct selection_options options = { 0 };
	int status;
	if (!selection_parse(argc, argv, &syntax, &request, &options, &status))
		return status;
	if (options.paths.count != VERSIONS)
		return end_with_bad_usage(
			syntax.name,
			"name two profiles, or two folders of runs: the old, then the new");

	struct error err;
	AUTO(versions_free) struct versions versions = { 0 };
	AUTO(diff_free) struct diff diff = { 0 };
	if (!versions_load(&options, &versions, &err) ||
	    !diff_compute(versions.sides[OLD], versions.sides[NEW], request.options, &diff, &err))
		return end_with_error(&err);
	return present(&request, &options, &versions, &diff);
}
