#include "cli/export_parts.h"
#include "cli/read_command.h"
#include "common/cleanup.h"
#include "common/key_set.h"
#include "common/text.h"
#include "formats/other/callgrind.h"
#include "formats/other/firefox.h"
#include "formats/other/folded.h"
#include "formats/other/perfetto.h"
#include "formats/pprof/pprof.h"
#include "formats/profile/copy.h"
#include "report/html/html.h"
#include "report/resolve/resolve.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static const char help[] =
	"Usage: sleepy export --to FORMAT -o OUT [OPTION...] FILE...\n"
	"\n"
	"Merges profiles, applies the filters, and writes the result in another format.\n"
	"\n"
	"  --to pprof              all metrics and labels; --metric sets the default\n"
	"  --to speedscope         JSON for speedscope, with a profile for each thread\n"
	"  --to firefox            JSON for the Firefox Profiler, with the timeline\n"
	"  --to perfetto           the timeline as JSON for Perfetto\n"
	"  --to folded             a line for each stack, as flamegraph.pl reads\n"
	"  --to callgrind          for KCachegrind and callgrind_annotate\n"
	"  --to html               the report, as one page that needs no network\n"
	"  -o, --output OUT        the file to write; - is standard output\n"
	"  --split thread|process  a file for each, named after OUT, or in it if it is a\n"
	"                          folder or ends in /; their paths are printed\n";

static const char example[] = "  sleepy export --to speedscope -o app.speedscope.json app.pb.gz\n"
			      "  sleepy export --to pprof --split thread -o threads/ app.pb.gz\n";

enum target { TO_PPROF, TO_SPEEDSCOPE, TO_FOLDED, TO_CALLGRIND, TO_HTML, TO_FIREFOX, TO_PERFETTO };

static const char *const target_names[] = { "pprof", "speedscope", "folded",   "callgrind",
					    "html",  "firefox",	   "perfetto", NULL };
static const char *const endings[] = { ".pb.gz", ".speedscope.json", ".folded",	      ".callgrind",
				       ".html",	 ".firefox.json",    ".perfetto.json" };
static const char *const split_names[] = { "thread", "process", NULL };

struct request {
	int target, split; /* -1 if not given. */
	const char *output;
	const struct selection_options *options;
};

static bool apply_option(void *context, int option, const char *value, struct error *err)
{
	struct request *request = context;
	if (option == 't') {
		request->target = option_choice("--to", value, target_names, err);
		return request->target >= 0;
	}
	if (option == 's') {
		request->split = option_choice("--split", value, split_names, err);
		return request->split >= 0;
	}
	request->output = value;
	return true;
}

static bool is_standard_output(const char *path)
{
	return strcmp(path, "-") == 0;
}

static bool check_request(const struct reading *reading, struct error *err)
{
	const struct request *request = reading->request;
	if (request->target < 0)
		return error_set(err, "name the format: --to "
				      "pprof|speedscope|folded|callgrind|html|firefox|perfetto");
	if (!request->output || !*request->output)
		return error_set(err, "name the output: -o FILE, or -o - for standard output");
	if (!is_standard_output(request->output))
		return true;
	if (request->split >= 0)
		return error_set(err,
				 "--split writes several files, so -o must name a file or folder");
	return request->target != TO_PPROF || !isatty(STDOUT_FILENO) ||
	       error_set(err, "pprof is binary, and standard output is a terminal");
}

static bool check_values(enum target target, const struct selection *selection, struct error *err)
{
	if (target == TO_PPROF || target == TO_HTML)
		return true;
	ARRAY_FOREACH(sample, selection->profile->samples)
		if (sample->values[selection->metric.type] < 0)
			return error_set(err,
					 "the metric %s has negative values, which %s cannot hold; "
					 "use --to pprof, or another --metric",
					 selection->metric.name, target_names[target]);
	return true;
}

static void print_as(enum target target, const struct profile *profile, size_t type, FILE *out)
{
	if (target == TO_FOLDED) {
		folded_write(profile, type, out);
	} else if (target == TO_CALLGRIND) {
		callgrind_write(profile, type, out);
	} else if (target == TO_FIREFOX) {
		firefox_write(profile, type, out);
	} else if (target == TO_PERFETTO) {
		perfetto_write(profile, type, out);
	} else {
		AUTO(parts_free) struct parts threads = parts_find(profile, SPLIT_THREAD, type);
		speedscope_write(profile, type, threads.groups.items, threads.groups.count, out);
	}
}

static bool encode(const struct request *request, const struct selection *selection,
		   struct bytes *content, struct error *err)
{
	enum target target = request->target;
	if (target == TO_PPROF)
		resolve_drop_advice(selection->profile);
	if (target == TO_PPROF || target == TO_HTML) {
		*content = target == TO_HTML ? html_report(selection, request->options)
					     : pprof_encode(selection->profile);
		return true;
	}
	char *text = NULL;
	FILE *out = open_memstream(&text, &content->size);
	if (!out)
		return error_from_errno(err, errno, "cannot export");
	print_as(target, selection->profile, selection->metric.type, out);
	bool is_whole = !ferror(out);
	is_whole &= fclose(out) == 0;
	content->data = (uint8_t *)text;
	return is_whole || error_from_errno(err, ENOMEM, "cannot export");
}

static bool write_file(const struct request *request, const struct selection *selection,
		       const char *path, struct error *err)
{
	struct bytes content = { 0 };
	bool ok = encode(request, selection, &content, err);
	if (ok && is_standard_output(path))
		fwrite(content.data, 1, content.size, stdout);
	else if (ok)
		ok = file_write(path, content, FILE_PRIVATE, err);
	free(content.data);
	return ok;
}

/* `out.pb.gz` gives `out.NAME.pb.gz`, and `out/` gives `out/NAME.pb.gz`. */
static char *part_path(const struct request *request, const char *name)
{
	const char *output = request->output, *usual = endings[request->target];
	if (is_folder(output))
		return xasprintf("%s%s%s%s", output, text_ends_with(output, "/") ? "" : "/", name,
				 usual);
	const char *ending = text_ends_with(output, usual) ? output + strlen(output) - strlen(usual)
							   : strrchr(text_base_name(output), '.');
	int stem_length = ending ? (int)(ending - output) : (int)strlen(output);
	return xasprintf("%.*s.%s%s", stem_length, output, name, ending ?: usual);
}

/* The group is one of whole->threads, so that shares in the page are of all the part's time. */
static bool write_part(const struct request *request, const struct selection *whole,
		       const struct sample_group *group, struct key_set *names, struct error *err)
{
	AUTO(selection_free) struct selection part = { 0 };
	part.loaded = part.threads = profile_copy_timed_samples(
		whole->threads, group->samples.items, group->samples.count, NULL);
	part.profile = filter_frames(part.threads, &request->options->filter) ?: part.threads;
	if (part.profile->samples.count == 0)
		return true;
	AUTO_FREE char *name = part_file_name(group->title, names);
	AUTO_FREE char *path = part_path(request, name);
	if (!metric_select(part.threads, whole->metric.name, &part.metric, err) ||
	    !write_file(request, &part, path, err))
		return false;
	AUTO_FREE char *shown = text_for_terminal(path);
	puts(shown);
	return true;
}

static bool write_parts(const struct request *request, const struct selection *whole,
			struct error *err)
{
	if (whole->profile->samples.count == 0)
		return error_set(err, "%s: there are no samples to split",
				 request->options->paths.items[0]);
	if (text_ends_with(request->output, "/") && mkdir(request->output, 0700) < 0 &&
	    errno != EEXIST)
		return error_from_errno(err, errno, "cannot create %s", request->output);
	AUTO(parts_free)
	struct parts parts = parts_find(whole->threads, request->split, whole->metric.type);
	AUTO(key_set_free) struct key_set names = { 0 };
	ARRAY_FOREACH(group, parts.groups)
		if (!write_part(request, whole, group, &names, err))
			return false;
	return true;
}

/* A heap's samples have no times. */
static bool choose_timed_metric(const struct reading *reading, struct selection *selection,
				struct error *err)
{
	enum target target = ((const struct request *)reading->request)->target;
	if (!selection->metric.is_heap || (target != TO_FIREFOX && target != TO_PERFETTO))
		return true;
	return reading->options.metric
		       ? error_set(err,
				   "%s has no timeline, which this format needs; use --to pprof",
				   reading->options.metric)
		       : metric_select(selection->threads, "wall", &selection->metric, err);
}

static bool export(const struct reading *reading, const struct selection *selection,
		   struct error *err)
{
	struct request request = *(struct request *)reading->request;
	request.options = &reading->options;
	if ((request.target == TO_FIREFOX || request.target == TO_PERFETTO) &&
	    !selection_check_timeline(selection, "this format", err))
		return false;
	if (!check_values(request.target, selection, err))
		return error_prefix(err, "%s", reading->options.paths.items[0]);
	selection->threads->default_type = selection->profile->default_type =
		selection->metric.type;
	return request.split >= 0 ? write_parts(&request, selection, err)
				  : write_file(&request, selection, request.output, err);
}

static bool keeps_timeline(const void *context)
{
	const struct request *request = context;
	return request->target != TO_FOLDED && request->target != TO_CALLGRIND;
}

static bool keeps_threads(const void *context)
{
	const struct request *request = context;
	return request->split >= 0 || (keeps_timeline(request) && request->target != TO_HTML);
}

static void ask_for_page(const void *context, struct selection_options *options)
{
	const struct request *request = context;
	if (request->target == TO_HTML && request->split < 0)
		html_prepare(options);
}

static const struct option long_options[] = {
	{ "to", required_argument, NULL, 't' },
	{ "output", required_argument, NULL, 'o' },
	{ "split", required_argument, NULL, 's' },
	{ 0 },
};

static const struct reading_command command = {
	.name = "export",
	.help = help,
	.example = example,
	.short_options = "o:",
	.long_options = long_options,
	.apply = apply_option,
	.check = check_request,
	.uses_timeline = keeps_timeline,
	.choose = choose_timed_metric,
	.needs_windows = keeps_threads,
	.ask_for_derived = ask_for_page,
	.show = export,
};

int command_export(int argc, char **argv)
{
	struct request request = { .target = -1, .split = -1 };
	return reading_main(&command, &request, argc, argv);
}
