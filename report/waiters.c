#include "report/waiters.h"

#include "analysis/sites.h"
#include "analysis/waits/table.h"
#include "common/cleanup.h"
#include "common/text.h"
#include "formats/profile/address.h"
#include "formats/profile/labels.h"
#include "formats/profile/names.h"
#include "formats/profile/wait_labels.h"
#include "report/terminal/quantity.h"

enum { NOTABLE_PERCENT = 10 };

char *row_place(const struct row *row)
{
	AUTO_FREE char *name = name_shortened(row->function), *position = row_position(row);
	if (*position && !row->line && is_address_name(row->function))
		return TAKE(position);
	return *position ? xasprintf("%s (%s)", name, position) : TAKE(name);
}

/* NULL if the line only leads to waits. */
static const struct sample *heaviest_wait(const struct profile *waiters,
					  const struct metric *metric, const struct row *line)
{
	AUTO_FREE bool *holds = sites_mark_samples(waiters, line, 1);
	const struct sample *heaviest = NULL;
	for (size_t i = 0; line->self > line->total / 2 && i < waiters->samples.count; i++) {
		const struct sample *sample = &waiters->samples.items[i];
		if (holds[i] &&
		    (!heaviest || sample->values[metric->type] > heaviest->values[metric->type]))
			heaviest = sample;
	}
	return heaviest;
}

static char *describe(const struct profile *waiters, const struct metric *metric,
		      const struct row *line)
{
	struct quantity share = quantity_percent(metric_percent(metric, line->total));
	const struct sample *wait = heaviest_wait(waiters, metric, line);
	AUTO_FREE char *place = wait && line->line ? row_position(line) : row_place(line);
	if (!wait)
		return xasprintf("%s under %s", share.text, place);
	const char *object = sample_label(wait, LABEL_WAIT_OBJECT);
	bool is_telling = *object && !text_starts_with(object, "0x");
	return xasprintf("%s by %s at %s (%s%s%s)", share.text, sample_thread(wait).name, place,
			 sample_label(wait, LABEL_WAIT_KIND), is_telling ? " " : "",
			 is_telling ? object : "");
}

phrase_list waiter_phrases(const struct report *report, const struct row *site, size_t most)
{
	phrase_list phrases = { 0 };
	const struct profile *waits = report->selection->derived[DERIVED_WAITS];
	if (!waits || !report->selection->recorded)
		return phrases;
	AUTO(profile_release) struct profile *waiters = waiters_of_line(waits, site);
	struct metric metric;
	struct error cannot_happen;
	if (!metric_select(waiters, NULL, &metric, &cannot_happen) ||
	    metric.total < site->total / 100 * NOTABLE_PERCENT)
		return phrases;
	AUTO(ranking_free) struct ranking sites = sites_compute(waiters, &metric, ORDER_BY_TOTAL);
	ARRAY_FOREACH(row, sites.rows) {
		double percent = metric_percent(&metric, row->total);
		if (phrases.count == most || (phrases.count && percent < NOTABLE_PERCENT))
			break;
		ARRAY_PUSH(phrases, describe(waiters, &metric, row));
	}
	return phrases;
}

void phrase_list_free(phrase_list *list)
{
	ARRAY_FOREACH(phrase, *list)
		free(*phrase);
	free(list->items);
}
