#include "report/text/annotate.h"

#include "cli/read_command.h"
#include "common/cleanup.h"
#include "report/terminal/messages.h"

#include <string.h>

enum { USUAL_CONTEXT = 3, USUAL_FUNCTIONS = 10 };

struct request {
	bool wants_assembly, has_context;
	size_t context, top;
};

static bool apply_option(void *data, int option, const char *value, struct error *err)
{
	struct request *request = data;
	switch (option) {
	case 'a':
		request->wants_assembly = true;
		return true;
	case 'c':
		request->has_context = true;
		if (!option_limit("--context", value, &request->context, err))
			return false;
		/* Here, 0 means none. */
		request->context =
			request->context == SIZE_MAX ? 0 : MIN(request->context, INT32_MAX);
		return true;
	default:
		return option_limit("--top", value, &request->top, err);
	}
}

/* One function whose binary is gone does not keep the others from being shown. */
static bool print_functions(const struct request *request, const struct annotate_view *view,
			    const struct annotation *annotation, struct error *err)
{
	size_t count = MIN(request->top, annotation->functions.count), shown = 0;
	for (size_t i = 0; i < count; i++) {
		const struct annotated_function *function = &annotation->functions.items[i];
		if (shown)
			fputc('\n', view->report->terminal.out);
		if (!request->wants_assembly) {
			annotate_source(view, function);
		} else if (!annotate_assembly(view, function, err)) {
			if (!shown && i + 1 == count)
				return false;
			print_warning(err);
			continue;
		}
		shown++;
	}
	if (count < annotation->functions.count)
		fprintf(view->report->terminal.out, "\n(%zu more match; --top 0 shows all)\n",
			annotation->functions.count - count);
	return true;
}

static bool annotate(const struct reading *reading, const struct selection *selection,
		     struct error *err)
{
	const struct request *request = reading->request;
	const struct selection_options *options = &reading->options;
	const struct pattern *pattern = &reading->function;
	const struct profile *profile = selection->profile;
	AUTO_FREE bool *wanted = xcalloc(profile->locations.count, sizeof *wanted);
	if (!pattern_mark(pattern, profile, wanted))
		return error_no_match(err, pattern, profile);
	AUTO(annotation_free)
	struct annotation annotation = annotation_compute(profile, &selection->metric, wanted);
	if (!annotation.functions.count)
		return error_set(err, "'%s' has no %s; try another --metric", pattern->text,
				 selection->metric.name);

	AUTO(report_free)
	struct report report = report_create(options, selection, KEEP_IDLE_THREADS, stdout);
	struct annotate_view view = { options, &report, request->context, request->has_context };
	return print_functions(request, &view, &annotation, err);
}

static const struct reading_command command = {
	.name = "annotate",
	.help = "Usage: sleepy annotate [OPTION...] FUNCTION FILE...\n"
		"\n"
		"Shows a function's source, or its instructions, with the time of each line.\n"
		"FUNCTION is a pattern, like P below.\n"
		"\n"
		"  --asm                   show instructions; needs the binary that was recorded\n"
		"  --context N             lines to show around each that has time\n"
		"                          (default: 3, but short functions are shown whole)\n"
		"  --top N                 show the N heaviest matches; 0 shows all (default: "
		"10)\n",
	.example = "  sleepy annotate insertion_sort app.pb.gz\n"
		   "  sleepy annotate --asm 'Matrix::multiply' app.pb.gz\n",
	.takes_function = true,
	.long_options = (const struct option[]){ { "asm", no_argument, NULL, 'a' },
						 { "context", required_argument, NULL, 'c' },
						 { "top", required_argument, NULL, 't' },
						 { 0 } },
	.apply = apply_option,
	.show = annotate,
};

int command_annotate(int argc, char **argv)
{
	struct request request = { .context = USUAL_CONTEXT, .top = USUAL_FUNCTIONS };
	return reading_main(&command, &request, argc, argv);
}
