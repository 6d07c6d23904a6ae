#include "report/diff_view.h"

#include "cli/diff_runs.h"
#include "cli/read_command.h"
#include "common/cleanup.h"
#include "common/parse_time.h"
#include "report/html/html.h"
#include "report/terminal/messages.h"

#include <math.h>

enum { TEXT_ROWS = 20 };

struct request {
	struct diff_options options;
	struct version_options versions;
	enum output_format format;
	size_t top; /* 0 if not given. */
	bool shows_echoes;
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
		request->options.is_gate = request->versions.skips_runnable = true;
		return parse_rise(value, &request->options.fail_above, err);
	case 'f':
		return option_format(value, &request->format, err);
	case 'S':
		return parse_moment("--old-since", value, &request->versions.old_span.since_unix_ns,
				    err);
	case 'U':
		return parse_moment("--old-until", value, &request->versions.old_span.until_unix_ns,
				    err);
	case 'B':
		return stretch_parse("--old-between", value, &request->versions.old_stretch, err);
	case 'c': {
		int scale = option_choice("--scale", value,
					  (const char *const[]){ "time", "none", NULL }, err);
		request->versions.scale = MAX(scale, 0);
		return scale >= 0;
	}
	case 'H':
		request->html_path = value;
		return true;
	default:
		return option_limit("--top", value, &request->top, err);
	}
}

static bool write_page(const struct diff *diff, const struct source_search *search,
		       const char *path, struct error *err)
{
	struct bytes page = html_diff(diff, search);
	bool written = file_write(path, page, FILE_PRIVATE, err);
	free(page.data);
	return written;
}

static bool present(struct reading *reading, const struct versions *versions,
		    const struct diff *diff, struct error *err)
{
	const struct request *request = reading->request;
	const struct selection_options *options = &reading->options;
	static void (*const printers[])(const struct diff_view *) = {
		[OUTPUT_TEXT] = diff_print_text,
		[OUTPUT_JSON] = diff_print_json,
		[OUTPUT_CSV] = diff_print_csv,
	};
	size_t top = request->top ?: request->format == OUTPUT_TEXT ? TEXT_ROWS : SIZE_MAX;
	AUTO(report_free)
	struct report old =
		report_create(options, &versions->merged[OLD], KEEP_IDLE_THREADS, stdout);
	AUTO(report_free)
	struct report new =
		report_create(options, &versions->merged[NEW], KEEP_IDLE_THREADS, stdout);
	struct diff_view view = { diff, &old, &new, top, request->shows_echoes };
	if (request->html_path &&
	    !write_page(diff, &options->source_search, request->html_path, err))
		return false;
	printers[request->format](&view);

	if (diff->options.is_gate && fflush(stdout) == 0) {
		diff_describe_gate(diff, err);
		print_warning(err);
		reading->status = diff_failure(diff) ? STATUS_ABOVE_LIMIT : reading->status;
	}
	return true;
}

static bool check_paths(const struct reading *reading, struct error *err)
{
	struct version_options *own = &((struct request *)reading->request)->versions;
	size_t count = reading->options.paths.count;
	if (!time_span_check(&own->old_span, "--old-since", "--old-until", err))
		return false;
	if (count == 1 && own->old_stretch.text)
		return reading->options.files.stretch.text ||
		       error_set(err, "say which stretch is the new side, with --between");
	if (count == 1 && has_old_span(own))
		return own->old_span.until_unix_ns || reading->options.files.span.since_unix_ns ||
		       error_set(err, "say where the old side ends, with --old-until or --since");
	return count == VERSIONS ||
	       error_set(err, "name two profiles, or two folders of runs: the old, then the new; "
			      "or one folder and --old-until; or one profile and --old-between");
}

static bool compare(struct reading *reading, struct error *err)
{
	const struct request *request = reading->request;
	AUTO(versions_free) struct versions versions = { 0 };
	AUTO(diff_free) struct diff diff = { 0 };
	return versions_load(&reading->options, &request->versions, &versions, err) &&
	       diff_compute(versions.sides[OLD], versions.sides[NEW], request->options, &diff,
			    err) &&
	       present(reading, &versions, &diff, err);
}

static const struct reading_command command = {
	.name = "diff",
	.help = "Usage: sleepy diff [OPTION...] OLD NEW\n"
		"       sleepy diff [OPTION...] [--old-since T] --old-until T FOLDER\n"
		"       sleepy diff [OPTION...] --old-between FROM,TO --between FROM,TO FILE\n"
		"\n"
		"Shows what changed between two versions, the largest change first. Lines that\n"
		"moved or were edited are paired. OLD and NEW may be folders: each file is a run,\n"
		"but the windows that sleepyd stored add up.\n"
		"\n"
		"  --by line|function      what a row is (default: line)\n"
		"  --self                  compare time without callees\n"
		"  --fail-above PERCENT    exit with 3 if a row, or the whole, rose significantly\n"
		"                          by more than this share of the old total;\n"
		"                          waits for a CPU are left out\n"
		"  --top N                 show N rows; 0 shows all (default: 20 as text, else "
		"all)\n"
		"  --all                   also show the lines that only repeat another's change\n"
		"  --format text|json|csv  (default: text)\n"
		"  --html FILE             also write the comparison as a web page\n"
		"  --old-since T, --old-until T\n"
		"                          the old side's time; --since and --until are then the\n"
		"                          new side's, which in one FOLDER starts after the old\n"
		"  --old-between FROM,TO   the old side's stretch; --between is the new side's\n"
		"  --scale time|none       scale the old side to the length of the new one\n"
		"                          (default: time for two stretches, or two spans of\n"
		"                          sleepyd's folder)\n",
	.example = "  sleepy diff before.pb.gz after.pb.gz\n"
		   "  sleepy diff --metric cpu --fail-above 5 runs/main runs/branch\n"
		   "  sleepy diff --service api --old-since 2h --old-until 1h /var/lib/sleepy\n",
	.long_options = (const struct option[]){ { "by", required_argument, NULL, 'b' },
						 { "self", no_argument, NULL, 's' },
						 { "fail-above", required_argument, NULL, 'F' },
						 { "top", required_argument, NULL, 't' },
						 { "all", no_argument, NULL, 'a' },
						 { "format", required_argument, NULL, 'f' },
						 { "html", required_argument, NULL, 'H' },
						 { "old-since", required_argument, NULL, 'S' },
						 { "old-until", required_argument, NULL, 'U' },
						 { "old-between", required_argument, NULL, 'B' },
						 { "scale", required_argument, NULL, 'c' },
						 { 0 } },
	.apply = apply_option,
	.check = check_paths,
	.run = compare,
};

int command_diff(int argc, char **argv)
{
	struct request request = { .versions.scale = SCALE_IF_SPANS };
	return reading_main(&command, &request, argc, argv);
}
