/* `sleepy timeline`: what each thread did when, and what stands out. */
#include "report/text/timeline.h"

#include "cli/read_command.h"
#include "common/cleanup.h"

struct request {
	enum output_format format;
	size_t top; /* 0 if not given. */
};

static bool apply_option(void *context, int option, const char *value, struct error *err)
{
	struct request *request = context;
	return option == 'f' ? option_format(value, &request->format, err)
			     : option_limit("--top", value, &request->top, err);
}

static bool show_timeline(const struct reading *reading, const struct selection *selection,
			  struct error *err)
{
	const struct request *request = reading->request;
	if (!selection_check_timeline(selection, "this command", err))
		return false;
	AUTO(report_free)
	struct report report =
		report_create(&reading->options, selection, KEEP_IDLE_THREADS, stdout);
	AUTO(timeline_view_free)
	struct timeline_view view = timeline_view_create(&report, request->top);
	if (request->format == OUTPUT_TEXT)
		timeline_print_text(&view);
	else
		timeline_print_data(&view, request->format);
	return true;
}

static const struct reading_command command = {
	.name = "timeline",
	.help = "Usage: sleepy timeline [OPTION...] FILE...\n"
		"\n"
		"Shows what each thread and process did when, and lists what stands out: stalls,\n"
		"long waits and phases, each with its line and the --between that opens it.\n"
		"\n"
		"  --top N                 show N of each list; 0 shows all (default: a screen of\n"
		"                          text)\n"
		"  --format text|json|csv  (default: text)\n",
	.example = "  sleepy timeline app.pb.gz\n"
		   "  sleepy timeline --between 1,3 --thread 'worker*' app.pb.gz\n",
	.long_options = (const struct option[]){ { "top", required_argument, NULL, 't' },
						 { "format", required_argument, NULL, 'f' },
						 { 0 } },
	.apply = apply_option,
	.uses_timeline = always,
	.needs_windows = always,
	.show = show_timeline,
};

int command_timeline(int argc, char **argv)
{
	struct request request = { 0 };
	return reading_main(&command, &request, argc, argv);
}
