/* The HTML report of one profile: its ranked sites, for each choice of threads and metric. */
#include "analysis/coverage.h"
#include "analysis/sites.h"
#include "cli/html.h"
#include "cli/html_page.h"
#include "cli/html_threads.h"
#include "cli/quantity.h"
#include "cli/selection.h"
#include "common/cleanup.h"

#include <inttypes.h>
#include <math.h>

/* The page's list of functions is always whole. */
enum { SITES_OF_ALL = 2000, SITES_OF_SOME = 200 };

static json_t *site_json(const struct page *page, const struct metric *metric,
			 const struct row *row)
{
	int64_t function = page_find_function(page, row->function, row->file);
	if (function < 0)
		return NULL;
	json_t *amounts = json_pack("[I]", (json_int_t)row->total);
	if (metric->companion)
		json_array_append_new(amounts, json_integer(row->beside));
	json_t *where = row->offset ? page_format("%s+%#" PRIx64, row->name, row->offset) : NULL;
	return json_pack("{sI sI sI sI si so so so*}", "fn", (json_int_t)function, "line",
			 (json_int_t)row->line, "total", (json_int_t)row->total, "self",
			 (json_int_t)row->self, "old", 0, "margin",
			 page_real(metric_row_margin(metric, row->total, row->squares)), "amounts",
			 amounts, "where", where);
}

static json_t *view_json(const struct page *page, const struct profile *shown,
			 const struct metric *metric, size_t most_sites)
{
	struct ranking ranking = sites_compute(shown, metric, ORDER_BY_TOTAL);
	json_t *sites = json_array();
	for (size_t i = 0; i < MIN(ranking.rows.count, most_sites); i++)
		json_array_append_new(sites, site_json(page, metric, &ranking.rows.items[i]));
	ranking_free(&ranking);

	json_t *columns = json_pack("[i]", (int)metric->type);
	if (metric->companion)
		json_array_append_new(columns, json_integer(metric->companion_type));
	return json_pack("{sI si s[] s[] ss so so}", "total", (json_int_t)metric->total, "oldTotal",
			 0, "facts", "notes", "footnote", "", "columns", columns, "sites", sites);
}

struct bytes html_report(const struct selection *selection, const struct source_search *search)
{
	const struct profile *profile = selection->profile;
	struct page page = page_create(profile_comment(profile, "command") ?: "Profile");
	for (size_t type = 0; type < profile->types.count; type++)
		page_add_metric(&page, &profile->types.items[type], type == selection->metric.type);

	struct page_threads threads = { 0 };
	AUTO_FREE uint32_t *thread_of_base = page_threads_add(&threads, selection->threads);
	AUTO_FREE uint32_t *thread_of_shown = page_threads_add(&threads, profile);
	page_add_stacks(&page, profile, thread_of_shown, PAGE_NEW);

	struct scopes scopes = scopes_make(&threads);
	ARRAY_FOREACH(scope, scopes.all) {
		AUTO(profile_release)
		struct profile *base = scope_filter(scope, selection->threads, thread_of_base);
		AUTO(profile_release)
		struct profile *shown = scope_filter(scope, profile, thread_of_shown);
		json_t *views = json_array();
		ARRAY_FOREACH(name, page.metrics) {
			struct metric metric;
			struct error unused;
			if (!metric_select(base ?: selection->threads, *name, &metric, &unused))
				abort();
			json_t *view = view_json(&page, shown ?: profile, &metric,
						 shown ? SITES_OF_SOME : SITES_OF_ALL);
			json_object_set_new(view, "threads", scope_json(scope, &threads));
			json_array_append_new(views, view);
		}
		page_add_scope(&page, scope->label, views);
	}
	scopes_free(&scopes);
	page_threads_free(&threads);

	AUTO(sources_release) struct sources *sources = sources_create(profile, search);
	return page_finish(&page, sources);
}
