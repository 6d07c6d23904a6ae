/* The HTML report of a diff: its rows, for each choice of threads and metric. */
#include "analysis/diff/diff.h"
#include "common/cleanup.h"
#include "common/text.h"
#include "report/html/html.h"
#include "report/html/page_data.h"
#include "report/html/threads.h"
#include "report/terminal/quantity.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { ROWS_OF_ALL = 2000, ROWS_OF_SOME = 200 };

struct run {
	const struct diff_run *given;
	uint32_t *thread_of;
};

struct comparison {
	const struct diff *given;
	struct page page;
	struct page_threads threads;
	ARRAY(struct run) runs; /* The new version's, then the old one's. */
};

/* NULL where the page can say it itself. */
static json_t *position_json(const struct diff *diff, const struct diff_row *row)
{
	if (diff->options.by_function || !(row->old_line || row->new_line))
		return NULL;
	bool has_moved = row->old_line && row->new_line && row->old_line != row->new_line;
	AUTO_FREE char *from = has_moved ? xasprintf("%" PRId64 "→", row->old_line) : NULL;
	bool is_plain = row->pairing == DIFF_SAME || row->pairing == DIFF_MOVED;
	return page_format("%s:%s%" PRId64 "%s%s", text_base_name(row->file), from ?: "",
			   row->new_line ?: row->old_line, is_plain ? "" : ", ",
			   is_plain ? "" : diff_pairing_name(row->pairing));
}

static json_t *row_json(const struct page *page, const struct diff *diff,
			const struct diff_row *row)
{
	int64_t function = page_find_function(page, row->function, row->file);
	if (function < 0)
		return NULL;
	return json_pack("{sI sI sI sI si so sb sb so* sI sI}", "fn", (json_int_t)function, "line",
			 (json_int_t)(diff->options.by_function ? 0 : row->new_line ?: -row->old_line), "total",
			 (json_int_t)row->new, "old", (json_int_t)row->old, "self", 0, "margin",
			 page_real(row->margin), "isSignificant", row->significant, "isEcho",
			 row->is_echo, "where", position_json(diff, row), "calls",
			 (json_int_t)row->new_calls, "oldCalls", (json_int_t)row->old_calls);
}

static void add_side_fact(json_t *view, const char *label, struct quantity total, size_t runs)
{
	if (runs > 1)
		page_add_fact(view, label, "%s, the mean of %zu runs", total.text, runs);
	else
		page_add_fact(view, label, "%s", total.text);
}

static void add_facts(json_t *view, const struct diff *diff)
{
	const struct diff_row *whole = &diff->whole;
	add_side_fact(view, "Old", quantity_of(whole->old, diff->unit), diff->old.run_count);
	if (diff->old.scale > 0)
		page_add_fact(view, "Scaled", "by %.3g, to the new side's length", diff->old.scale);
	add_side_fact(view, "New", quantity_of(whole->new, diff->unit), diff->new.run_count);

	const char *sign = whole->delta < 0 ? "−" : "+";
	double percent = 100 * fabs((double)whole->delta) / (double)whole->old;
	AUTO_FREE char *share = whole->old > 0 ? xasprintf(" (%s%.1f%%)", sign, percent) : NULL;
	page_add_fact(view, "Change", "%s%s%s%s", sign,
		      quantity_of(llabs(whole->delta), diff->unit).text, share ?: "",
		      diff_verdict(diff));
}

static json_t *view_json(const struct page *page, const struct diff *diff, size_t most_rows)
{
	json_t *view = page_view(diff->new_total, diff->old_total);
	add_facts(view, diff);
	ARRAY_FOREACH(warning, diff->warnings)
		json_array_append_new(json_object_get(view, "notes"), page_text(*warning));
	json_object_set_new(view, "footnote", page_text(diff_noise_note(diff)));
	for (size_t i = 0; i < MIN(diff->rows.count, most_rows); i++)
		json_array_append_new(json_object_get(view, "changes"),
				      row_json(page, diff, &diff->rows.items[i]));
	return view;
}

static json_t *with_crowding_note(json_t *view, const struct diff *diff)
{
	AUTO_FREE char *note = diff_crowding_note(diff);
	if (note)
		json_array_append_new(json_object_get(view, "notes"),
				      page_format("Crowded: %s", note));
	return view;
}

/* `profiles` has one for each run. */
static json_t *compare(const struct comparison *comparison, struct profile *const *profiles,
		       const char *metric)
{
	const struct diff *given = comparison->given;
	bool is_whole = !profiles[0];
	if (is_whole && strcmp(metric, given->metric) == 0)
		return with_crowding_note(view_json(&comparison->page, given, ROWS_OF_ALL), given);

	AUTO_FREE struct diff_run *runs = xcalloc(comparison->runs.count, sizeof *runs);
	struct error err;
	bool is_done = true;
	for (size_t i = 0; i < comparison->runs.count && is_done; i++) {
		runs[i].profile = profiles[i] ?: comparison->runs.items[i].given->profile;
		is_done = metric_select(runs[i].profile, metric, &runs[i].metric, &err);
	}
	struct diff_side old = given->old, new = given->new;
	new.runs = runs;
	old.runs = runs + new.run_count;
	struct diff diff;
	if (!is_done || !diff_compute(old, new, given->options, &diff, &err)) {
		json_t *empty = page_view(0, 0);
		json_array_append_new(json_object_get(empty, "notes"), page_text(err.message));
		return empty;
	}
	json_t *view = view_json(&comparison->page, &diff, is_whole ? ROWS_OF_ALL : ROWS_OF_SOME);
	diff_free(&diff);
	return view;
}

static void add_scope(struct comparison *comparison, const struct scope *scope)
{
	size_t count = comparison->runs.count;
	AUTO_FREE struct profile **profiles = xcalloc(count, sizeof *profiles);
	for (size_t i = 0; i < count; i++) {
		const struct run *run = &comparison->runs.items[i];
		profiles[i] = scope_filter(scope, run->given->profile, run->thread_of);
	}
	json_t *views = json_array();
	ARRAY_FOREACH(metric, comparison->page.metrics) {
		json_t *view = compare(comparison, profiles, metric->name);
		json_object_set_new(view, "threads", scope_json(scope, &comparison->threads));
		json_array_append_new(views, view);
	}
	page_add_scope(&comparison->page, scope->label, views);
	for (size_t i = 0; i < count; i++)
		profile_free(profiles[i]);
}

/* Whether every run has the metric. If it is a time, takes on the finest of their units. */
static bool side_has(struct diff_side side, struct value_type *metric)
{
	for (size_t i = 0, type; i < side.run_count; i++) {
		if (!profile_find_type(side.runs[i].profile, metric->name, &type))
			return false;
		const char *unit = side.runs[i].profile->types.items[type].unit;
		if (unit_nanoseconds(unit) &&
		    unit_nanoseconds(unit) < unit_nanoseconds(metric->unit))
			metric->unit = unit;
	}
	return true;
}

static void add_runs(struct comparison *comparison, struct diff_side side, enum page_side which)
{
	for (size_t i = 0; i < side.run_count; i++) {
		const struct profile *profile = side.runs[i].profile;
		struct run run = { &side.runs[i], page_threads_add(&comparison->threads, profile) };
		ARRAY_PUSH(comparison->runs, run);
		page_add_stacks(&comparison->page, profile, run.thread_of, which);
	}
}

struct bytes html_diff(const struct diff *diff, const struct source_search *search)
{
	AUTO_FREE char *title = xasprintf("%s → %s", diff->old.name, diff->new.name);
	struct comparison comparison = {
		diff, page_create(title), { .by_name_only = true }, { 0 }
	};
	struct page *page = &comparison.page;
	json_object_update_new(page->data,
			       json_pack("{sb sb s{sfsi}}", "isDiff", true, "isByLine",
					 !diff->options.by_function, "runs", "old",
					 (double)diff->old.run_count / side_scale(diff->old), "new",
					 (int)diff->new.run_count));
	const struct profile *first = diff->new.runs[0].profile;
	ARRAY_FOREACH(type, first->types) {
		struct value_type metric = *type;
		if (side_has(diff->old, &metric) && side_has(diff->new, &metric))
			page_add_metric(page, &metric, strcmp(metric.name, diff->metric) == 0);
	}
	add_runs(&comparison, diff->new, PAGE_NEW);
	add_runs(&comparison, diff->old, PAGE_OLD);

	struct scopes scopes = scopes_make(&comparison.threads);
	ARRAY_FOREACH(scope, scopes.all)
		add_scope(&comparison, scope);
	scopes_free(&scopes);
	page_threads_free(&comparison.threads);
	ARRAY_FOREACH(run, comparison.runs)
		free(run->thread_of);
	free(comparison.runs.items);

	AUTO(sources_release) struct sources *sources = sources_create(first, search);
	return page_finish(page, sources);
}
