/* `sleepy waits`: which lines wait, on what, and for which lines. */
#include "report/text/waits.h"

#include "cli/read_command.h"
#include "common/cleanup.h"
#include "report/data/waits.h"

#include <string.h>

enum { OBJECTS_APART_IN_TEXT = 3 };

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

static bool check_metric(const struct reading *reading, struct error *err)
{
	const char *metric = reading->options.metric;
	return !metric || strcmp(metric, "wall") == 0 ||
	       error_set(err,
			 "waits are always in wall time; 'sleepy report --metric %s' ranks by that",
			 metric);
}

static void ask_for_waits(const void *request, struct selection_options *options)
{
	(void)request;
	options->derived = 1u << DERIVED_WAITS;
}

static bool choose_waits(const struct reading *reading, struct selection *selection,
			 struct error *err)
{
	return selection_switch(&reading->options, selection, DERIVED_WAITS, err) ||
	       error_prefix(err, "%s", reading->options.paths.items[0]);
}

static bool show_waits(const struct reading *reading, const struct selection *selection,
		       struct error *err)
{
	(void)err;
	const struct request *request = reading->request;
	bool is_text = request->format == OUTPUT_TEXT;
	AUTO(report_free)
	struct report report =
		report_create(&reading->options, selection, KEEP_IDLE_THREADS, stdout);
	AUTO(wait_table_free)
	struct wait_table table = wait_table_create(report.profile, &report.metric,
						    is_text ? OBJECTS_APART_IN_TEXT : SIZE_MAX);
	if (is_text)
		waits_print_text(&report, &table, request->top);
	else
		waits_print_data(&report, &table, MIN(table.rows.count, request->top ?: SIZE_MAX),
				 request->format);
	return true;
}

static const struct reading_command command = {
	.name = "waits",
	.help = "Usage: sleepy waits [OPTION...] FILE...\n"
		"\n"
		"Shows which lines wait, on what, for how long, and which lines the other side\n"
		"was in meanwhile: the lock's holder, the waker, the child, or the process at the\n"
		"other end.\n"
		"\n"
		"  --top N                 show N rows; 0 shows all (default: a screen of text)\n"
		"  --format text|json|csv  (default: text)\n",
	.example = "  sleepy waits app.pb.gz\n"
		   "  sleepy waits --label wait_kind=mutex --since 1h /var/lib/sleepy\n",
	.long_options = (const struct option[]){ { "top", required_argument, NULL, 't' },
						 { "format", required_argument, NULL, 'f' },
						 { 0 } },
	.apply = apply_option,
	.check = check_metric,
	.ask_for_derived = ask_for_waits,
	.choose = choose_waits,
	.show = show_waits,
};

int command_waits(int argc, char **argv)
{
	struct request request = { 0 };
	return reading_main(&command, &request, argc, argv);
}
