#include "analysis/sites.h"
#include "cli/read_command.h"
#include "common/cleanup.h"
#include "common/text.h"
#include "formats/profile/labels.h"
#include "report/answer.h"
#include "report/data/rows.h"
#include "report/text/ranking.h"

#include <string.h>

#define LABEL_PREFIX "label:"

struct request {
	struct ranking_options ranking;
	bool by_site;
	const char *label_kind; /* `label:KEY`, or NULL. */
	enum output_format format;
	size_t top; /* 0 if not given. */
};

static bool choose_rows(struct request *request, const char *kind, struct error *err)
{
	/* After the first, in the order of enum grouping. */
	static const char *const kinds[] = { "site",	  "line",    "function", "class",
					     "file",	  "module",  "address",	 "thread",
					     "process",	  "program", "command",	 "state",
					     "label:KEY", NULL };
	bool is_label = text_starts_with(kind, LABEL_PREFIX) && kind[strlen(LABEL_PREFIX)] &&
			text_is_utf8(kind);
	int index = option_choice("--by", is_label ? "label:KEY" : kind, kinds, err);
	request->by_site = index == 0;
	request->ranking.grouping = MAX(index - 1, 0);
	request->label_kind = is_label ? kind : NULL;
	request->ranking.label_key = is_label ? kind + strlen(LABEL_PREFIX) : NULL;
	return index >= 0;
}

static bool apply_option(void *context, int option, const char *value, struct error *err)
{
	static const char *const orderings[] = { "total", "self", "calls",
						 NULL }; /* As in enum ordering. */
	struct request *request = context;
	int index;
	switch (option) {
	case 'b':
		return choose_rows(request, value, err);
	case 's':
		index = option_choice("--sort", value, orderings, err);
		request->ranking.ordering = MAX(index, 0);
		return index >= 0;
	case 'f':
		return option_format(value, &request->format, err);
	default:
		return option_limit("--top", value, &request->top, err);
	}
}

static bool print_report(const struct reading *reading, const struct selection *selection,
			 struct error *err)
{
	const struct request *request = reading->request;
	const struct selection_options *options = &reading->options;
	if (request->label_kind &&
	    !selection_check_label(selection, request->ranking.label_key, err))
		return false;
	if (request->ranking.ordering == ORDER_BY_CALLS && !selection->metric.has_calls)
		return error_set(
			err,
			"%s has no counts of calls to sort by; 'sleepy record --calls' takes them",
			options->paths.items[0]);
	AUTO(report_free)
	struct report report = report_create(
		options, selection, request->by_site ? SET_IDLE_THREADS_ASIDE : KEEP_IDLE_THREADS,
		stdout);

	struct ranking_options how = request->ranking;
	how.hide_start_up = request->format == OUTPUT_TEXT;
	AUTO(ranking_free)
	struct ranking ranking =
		request->by_site ? sites_compute(report.profile, &report.metric, how.ordering)
				 : ranking_compute(report.profile, &report.metric, &how);
	struct row_list list = { "rows", how.grouping, ranking.rows.items,
				 MIN(ranking.rows.count, request->top ?: SIZE_MAX),
				 request->label_kind };
	if (request->format == OUTPUT_TEXT)
		ranking_print(&report, list, ranking.rows.count, request->by_site, !request->top);
	else
		rows_print_data(&report, request->format, &list, 1);
	return true;
}

static bool gives_answer(const void *context)
{
	const struct request *request = context;
	return request->by_site && request->format == OUTPUT_TEXT;
}

static bool shows_ids(const void *context)
{
	const struct ranking_options *ranking = &((const struct request *)context)->ranking;
	return ranking->grouping == GROUP_BY_THREAD || ranking->grouping == GROUP_BY_PROCESS ||
	       (ranking->label_key && label_is_id(ranking->label_key));
}

static void ask_for_answer(const void *request, struct selection_options *options)
{
	if (gives_answer(request))
		answer_prepare(options);
}

static bool choose_answer(const struct reading *reading, struct selection *selection,
			  struct error *err)
{
	return answer_choose(&reading->options, selection, err);
}

static const struct reading_command command = {
	.name = "report",
	.help = "Usage: sleepy report [OPTION...] FILE...\n"
		"\n"
		"Shows what was on the stack, and for how much of the time. Several profiles are\n"
		"merged. Where threads wait for each other, the default view charges each wait to\n"
		"its cause.\n"
		"\n"
		"  --by KIND               what a row is: site (the default: lines, folded for\n"
		"                          reading), line, function, class, file, module,\n"
		"                          address, thread, process, program, command, state or\n"
		"                          label:KEY\n"
		"  --sort total|self|calls rank with callees, without, or by the calls in an\n"
		"                          exact profile (default: total)\n"
		"  --top N                 show N rows; 0 shows all (default: a screen of text)\n"
		"  --format text|json|csv  (default: text)\n",
	.example = "  sleepy report app.pb.gz\n"
		   "  sleepy report --by function --only 'CMainFrame::' app.pb.gz\n",
	.long_options = (const struct option[]){ { "by", required_argument, NULL, 'b' },
						 { "sort", required_argument, NULL, 's' },
						 { "top", required_argument, NULL, 't' },
						 { "format", required_argument, NULL, 'f' },
						 { 0 } },
	.apply = apply_option,
	.uses_timeline = gives_answer,
	.needs_windows = shows_ids,
	.ask_for_derived = ask_for_answer,
	.choose = choose_answer,
	.show = print_report,
};

int command_report(int argc, char **argv)
{
	struct request request = { .by_site = true };
	return reading_main(&command, &request, argc, argv);
}
