/* The HTML report of one profile: the text report's header and sites, for each choice of threads
 * and metric. */
#include "analysis/sites.h"
#include "analysis/waits/gain.h"
#include "common/cleanup.h"
#include "common/text.h"
#include "formats/profile/memory_chart.h"
#include "report/answer.h"
#include "report/header.h"
#include "report/html/html.h"
#include "report/html/page_data.h"
#include "report/html/threads.h"
#include "report/html/timeline.h"
#include "report/terminal/quantity.h"
#include "report/waiters.h"

#include <string.h>

/* The page's list of functions is always whole. */
enum { SITES_OF_ALL = 2000, SITES_OF_SOME = 200 };
/* Each of these takes a pass over the profile. */
enum { SITES_WITH_GAIN = 8, MOST_WAITERS = 3 };

struct export
{
	const struct selection *selection;
	const struct selection_options *options;
	struct page page;
	struct page_threads threads;
	uint32_t *thread_of_base,
		*thread_of_shown; /* For the selection's `threads` and `profile`. */
};

static json_t *site_json(const struct page *page, const struct report *report,
			 const struct row *row)
{
	const struct metric *metric = &report->metric;
	int64_t function = page_find_function(page, row->function, row->file);
	if (function < 0)
		return NULL;
	json_t *amounts = json_pack("[I]", (json_int_t)row->total);
	if (metric->companion)
		json_array_append_new(amounts, json_integer(row->beside));
	AUTO_FREE char *position = row->line ? NULL : row_position(row);
	return json_pack("{sI sI sI sI si so so so* so* so* si sI}", "fn", (json_int_t)function,
			 "line", (json_int_t)row->line, "total", (json_int_t)row->total, "self",
			 (json_int_t)row->self, "old", 0, "margin",
			 page_real(metric_row_margin(metric, row->total, row->squares)), "amounts",
			 amounts, "where", position ? page_text(position) : NULL, "into",
			 row->into ? page_brief_name(row->into) : NULL, "via",
			 row->via ? page_brief_name(row->via) : NULL, "folded", (int)row->folded,
			 "calls", (json_int_t)call_count_shown(row->calls));
}

static void add_gain_and_waiters(json_t *site, const struct report *report, const struct row *row)
{
	if (report_can_speak_of_gain(report) &&
	    site_can_be_removed(report->profile, &report->metric, row)) {
		int64_t gain = sites_gain(report->profile, &report->metric, row, 1);
		json_object_update_new(site,
				       json_pack("{sI so}", "gain", (json_int_t)gain, "speedUp",
						 page_real(report_speed_up(report, gain))));
	}
	AUTO(phrase_list_free) phrase_list phrases = waiter_phrases(report, row, MOST_WAITERS);
	json_t *waiters = json_array();
	ARRAY_FOREACH(phrase, phrases)
		json_array_append_new(waiters, page_text(*phrase));
	json_object_set_new(site, "waiters", waiters);
}

static void add_sites(json_t *view, const struct page *page, const struct report *report,
		      size_t most)
{
	const struct metric *metric = &report->metric;
	AUTO(ranking_free)
	struct ranking ranking = sites_compute(report->profile, metric, ORDER_BY_TOTAL);
	json_t *sites = json_object_get(view, "sites");
	for (size_t i = 0; i < MIN(ranking.rows.count, most); i++) {
		json_t *site = site_json(page, report, &ranking.rows.items[i]);
		if (site && i < SITES_WITH_GAIN && most == SITES_OF_ALL)
			add_gain_and_waiters(site, report, &ranking.rows.items[i]);
		json_array_append_new(sites, site);
	}
	if (ranking.rows.count > most)
		json_object_set_new(view, "footnote",
				    page_format("These are the first %s of %s sites.",
						quantity_of(most, "count").text,
						quantity_of(ranking.rows.count, "count").text));
}

/* A type's number among the page's metrics. */
static size_t metric_number(const struct page *page, const char *name)
{
	size_t number = 0;
	while (page->layer_of_metric.items[number] != page->layer ||
	       strcmp(page->metrics.items[number].name, name) != 0)
		number++;
	return number;
}

static void add_columns(json_t *view, const struct page *page, const struct metric *metric)
{
	json_t *columns = json_object_get(view, "columns");
	json_array_append_new(columns, json_integer(metric_number(page, metric->name)));
	if (metric->companion)
		json_array_append_new(columns,
				      json_integer(metric_number(page, metric->companion)));
}

static void add_header(json_t *view, const struct report *report)
{
	AUTO(header_free) struct header header = header_create(report);
	if (header.command && profile_comment(report->profile, "title")) /* Or it is the title. */
		page_add_fact(view, "Command", "%s%s", header.command, header.other_commands);
	ARRAY_FOREACH(line, header.lines) {
		if (line->kind == HEADER_FACT)
			page_add_fact(view, line->label, "%s", line->text);
		else if (line->kind == HEADER_NOTE)
			json_array_append_new(json_object_get(view, "notes"),
					      page_format("%s: %s", line->label, line->text));
	}
	if (report->idle.count)
		page_add_fact(view, "Left out", "%s in %zu idle thread%s",
			      quantity_of(report->idle.total, report->metric.unit).text,
			      report->idle.count, report->idle.count == 1 ? "" : "s");
}

/* Returns whether it left idle threads out. */
static bool add_view(struct export *export, json_t *views, const struct scope *scope,
		     const struct selection *part, enum idle_policy policy)
{
	AUTO(report_free)
	struct report report = report_create(export->options, part, policy, stdout);
	json_t *view = page_view(report.metric.total, 0);
	add_header(view, &report);
	add_columns(view, &export->page, &report.metric);
	add_sites(view, &export->page, &report, scope->holds ? SITES_OF_SOME : SITES_OF_ALL);
	json_object_set_new(view, "threads",
			    report.idle.count ? page_threads_in(&export->threads, report.profile)
					      : scope_json(scope, &export->threads));
	json_array_append_new(views, view);
	return report.idle.count > 0;
}

/* Returns whether it left idle threads out. */
static bool add_scope(struct export *export, const struct scope *scope, enum idle_policy policy)
{
	struct selection part = *export->selection;
	bool is_filtered = part.profile != part.threads;
	AUTO(profile_release)
	struct profile *base = scope_filter(scope, part.threads, export->thread_of_base);
	AUTO(profile_release)
	struct profile *shown =
		is_filtered ? scope_filter(scope, part.profile, export->thread_of_shown) : NULL;
	part.threads = base ?: part.threads;
	part.profile = shown ?: base ?: part.profile;

	json_t *views = json_array();
	bool has_idle = false;
	ARRAY_FOREACH(type, export->selection->profile->types) {
		struct error cannot_happen; /* A part has the whole's metrics. */
		if (metric_select(part.threads, type->name, &part.metric, &cannot_happen))
			has_idle |= add_view(export, views, scope, &part, policy);
	}
	page_add_scope(&export->page, has_idle ? "Working threads" : scope->label, views);
	return has_idle;
}

/* The derived profile that the page offers beside the recorded one, and shows first. */
struct layer {
	enum derivation derivation; /* DERIVATIONS for none. */
	const char *no_pace;
};

/* A filter would have to apply to it too, so with one there is none. */
static struct layer choose_layer(const struct selection *selection,
				 const struct selection_options *options)
{
	struct layer layer = { DERIVATIONS, NULL };
	const struct timeline *timeline = selection->profile->timeline;
	if (selection->profile == selection->loaded &&
	    (timeline ? timeline->slices.count > 0
		      : profile_comment(selection->loaded, COMMENT_IDS) != NULL))
		layer.derivation = answer_derivation(options, selection, &layer.no_pace);
	return layer;
}

static void add_metrics(struct export *export, const struct layer *layer)
{
	struct page *page = &export->page;
	const struct selection *selection = export->selection;
	size_t count = selection->profile->types.count;
	for (size_t type = 0; type < count; type++)
		page_add_metric(page, &selection->profile->types.items[type],
				type == selection->metric.type);
	if (layer->derivation == DERIVATIONS)
		return;
	const struct profile *derived = selection->derived[layer->derivation];
	page->layer = 1;
	page_add_metric(page, &derived->types.items[derived->default_type], true);
	for (size_t type = 0; type < derived->types.count; type++)
		if (type != derived->default_type)
			page_add_hidden_metric(page, &derived->types.items[type], count,
					       strcmp(derived->types.items[type].name, "cpu") == 0
						       ? "companion"
						       : "counts");
	page->layer = 0;
}

/* Its view is for all threads; the page makes those of others itself. */
static void add_layer(struct export *export, const struct layer *layer, const struct scope *all)
{
	struct selection part = *export->selection;
	struct error cannot_happen;
	part.recorded = part.loaded;
	part.loaded = part.threads = part.profile = part.derived[layer->derivation];
	part.no_pace = layer->no_pace;
	if (!metric_select(part.loaded, NULL, &part.metric, &cannot_happen))
		return;
	export->page.layer = 1;
	AUTO_FREE uint32_t *thread_of = page_threads_add(&export->threads, part.loaded);
	page_add_stacks(&export->page, part.loaded, thread_of, PAGE_NEW);
	if (part.loaded->timeline)
		page_add_timeline_layer(&export->page, part.loaded,
					layer->derivation == DERIVED_ELAPSED);
	json_t *first = json_array_get(json_object_get(export->page.data, "scopes"), 0);
	add_view(export, json_object_get(first, "views"), all, &part, KEEP_IDLE_THREADS);
}

static void add_memory(struct page *page, const struct profile *profile)
{
	enum { PARTS = 400 };
	AUTO_FREE struct memory_level *levels = profile_memory_levels(profile, PARTS);
	if (!levels)
		return;
	json_t *heap = json_array(), *resident = json_array();
	for (size_t i = 0; i < PARTS; i++) {
		json_array_append_new(heap, json_integer(levels[i].heap));
		json_array_append_new(resident, json_integer(levels[i].resident));
	}
	json_object_set_new(page->data, "memory",
			    json_pack("{so so sI}", "heap", heap, "resident", resident, "lengthNs",
				      (json_int_t)interval_length(profile->timeline->whole)));
}

void html_prepare(struct selection_options *options)
{
	answer_prepare(options);
	options->timed = 1u << DERIVED_ELAPSED | 1u << DERIVED_WORK;
}

struct bytes html_report(const struct selection *selection, const struct selection_options *options)
{
	const struct profile *profile = selection->profile;
	const char *title = profile_comment(profile, "title") ?:
		profile_comment(profile, "command") ?: text_base_name(options->paths.items[0]);
	struct export export = { .selection = selection,
				 .options = options,
				 .page = page_create(title) };
	struct layer layer = choose_layer(selection, options);
	add_metrics(&export, &layer);
	export.thread_of_base = page_threads_add(&export.threads, selection->threads);
	export.thread_of_shown = page_threads_add(&export.threads, profile);
	page_add_stacks(&export.page, profile, export.thread_of_shown, PAGE_NEW);
	if (profile->timeline && profile->timeline->slices.count)
		page_add_timeline(&export.page, selection, export.thread_of_base,
				  export.thread_of_shown);

	add_memory(&export.page, selection->loaded);

	struct scopes scopes = scopes_make(&export.threads);
	if (add_scope(&export, &scopes.all.items[0], SET_IDLE_THREADS_ASIDE))
		add_scope(&export, &scopes.all.items[0], KEEP_IDLE_THREADS);
	for (size_t i = 1; i < scopes.all.count; i++)
		add_scope(&export, &scopes.all.items[i], KEEP_IDLE_THREADS);
	if (layer.derivation != DERIVATIONS)
		add_layer(&export, &layer, &scopes.all.items[0]);
	scopes_free(&scopes);
	page_threads_free(&export.threads);
	free(export.thread_of_base);
	free(export.thread_of_shown);

	AUTO(sources_release)
	struct sources *sources = sources_create(selection->loaded, &options->source_search);
	return page_finish(&export.page, sources);
}
