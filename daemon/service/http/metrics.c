/* /metrics, in Prometheus's text format. */
#include "daemon/service/metrics.h"
#include "common/cleanup.h"
#include "common/text.h"
#include "daemon/service/http/routes.h"
#include "daemon/service/workers/status_poll.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Programs choose their services' names, and each name is several series for the scraper. */
enum { MAX_SERVICES = 100, LONGEST_NAME = 128 };

enum figure { PROCESSES, THREADS, RATE, SAMPLES, LOST_SAMPLES, FIGURES };

static const struct {
	const char *name, *type, *meaning;
} figures[FIGURES] = {
	[PROCESSES] = { "service_processes", "gauge", "processes that the service has now" },
	[THREADS] = { "service_threads", "gauge", "threads that the service has now" },
	[RATE] = { "service_hz", "gauge",
		   "the service's highest rate, or 0 if it is switched off" },
	[SAMPLES] = { "service_samples_total", "counter",
		      "samples since the service last had no process" },
	[LOST_SAMPLES] = { "service_lost_samples_total", "counter",
			   "lost samples since the service last had no process" },
};

struct series {
	char *labels;
	int64_t values[FIGURES];
};

typedef ARRAY(struct series) series_list;

struct scrape {
	struct request *request;
	struct status_poll *status_poll;
};

static char *labels_of(const struct service_counts *service)
{
	AUTO_FREE char *cut = xstrndup(service->name, LONGEST_NAME);
	AUTO_FREE char *name = text_for_terminal(cut);
	AUTO_FREE char *escaped = xcalloc(strlen(name) + 1, 2);
	char *end = escaped;
	for (const char *at = name; *at; at++) {
		if (*at == '\\' || *at == '"')
			*end++ = '\\';
		*end++ = *at;
	}
	return xasprintf("service=\"%s\",uid=\"%u\"", escaped, service->uid);
}

static int by_labels(const void *left, const void *right)
{
	const struct series *a = left, *b = right;
	return strcmp(a->labels, b->labels);
}

static int busiest_first(const void *left, const void *right)
{
	const struct series *a = left, *b = right;
	if (a->values[SAMPLES] == b->values[SAMPLES])
		return by_labels(a, b);
	return a->values[SAMPLES] > b->values[SAMPLES] ? -1 : 1;
}

/* Names that differ only beyond the cut become one series: twice the same would spoil the scrape.
 */
static void join_equals(series_list *list)
{
	qsort(list->items, list->count, sizeof *list->items, by_labels);
	struct series *last = list->items;
	for (struct series *next = last + 1; next < list->items + list->count; next++) {
		if (by_labels(last, next) != 0) {
			*++last = *next;
			continue;
		}
		for (int i = 0; i < FIGURES; i++)
			last->values[i] = i == RATE ? MAX(last->values[i], next->values[i])
						    : last->values[i] + next->values[i];
		free(next->labels);
	}
	list->count = last + 1 - list->items;
}

static void introduce(FILE *out, const char *name, const char *type, const char *meaning)
{
	fprintf(out, "# HELP sleepy_%s %s\n# TYPE sleepy_%s %s\n", name, meaning, name, type);
}

static void print_single(FILE *out, const char *name, const char *type, const char *meaning,
			 int64_t value)
{
	introduce(out, name, type, meaning);
	fprintf(out, "sleepy_%s %" PRId64 "\n", name, value);
}

static void print_totals(FILE *out, const struct service_counts *services, size_t count)
{
	for (int i = 0; i < COUNTER_COUNT; i++) {
		AUTO_FREE char *name = xasprintf("%s_total", counter_names[i].key);
		print_single(out, name, "counter", counter_names[i].meaning, metrics_counter(i));
	}
	for (int i = 0; i < GAUGE_COUNT; i++)
		print_single(out, gauge_names[i].key, "gauge", gauge_names[i].meaning,
			     metrics_gauge(i));
	int64_t processes = 0, threads = 0;
	for (size_t i = 0; i < count; i++) {
		processes += services[i].processes;
		threads += services[i].threads;
	}
	print_single(out, "live_services", "gauge", "services that have processes now", count);
	print_single(out, "live_processes", "gauge", "processes that are connected now", processes);
	print_single(out, "live_threads", "gauge", "threads of those processes", threads);
}

static void print_services(FILE *out, const struct service_counts *services, size_t count)
{
	series_list list = { 0 };
	for (size_t i = 0; i < count; i++) {
		const struct service_counts *service = &services[i];
		ARRAY_PUSH(list,
			   (struct series){ labels_of(service),
					    { service->processes, service->threads, service->hz,
					      service->samples, service->lost_samples } });
	}
	if (!list.items)
		return;
	join_equals(&list);
	qsort(list.items, list.count, sizeof *list.items, busiest_first);
	for (int figure = 0; figure < FIGURES; figure++) {
		introduce(out, figures[figure].name, figures[figure].type, figures[figure].meaning);
		for (size_t i = 0; i < MIN(list.count, MAX_SERVICES); i++)
			fprintf(out, "sleepy_%s{%s} %" PRId64 "\n", figures[figure].name,
				list.items[i].labels, list.items[i].values[figure]);
	}
	ARRAY_FOREACH(series, list)
		free(series->labels);
	free(list.items);
}

static void on_status_polled(void *context, const struct service_counts *services, size_t count)
{
	struct scrape *scrape = context;
	scrape->status_poll = NULL;
	AUTO_FREE char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	if (out) {
		print_totals(out, services, count);
		print_services(out, services, count);
	}
	if (out && fclose(out) == 0)
		request_reply_text(scrape->request, "text/plain; version=0.0.4; charset=utf-8",
				   text);
	else
		request_reply_line(scrape->request, HTTP_FAILED, "out of memory");
}

static void release(void *context)
{
	struct scrape *scrape = context;
	if (scrape->status_poll)
		status_poll_cancel(scrape->status_poll);
	free(scrape);
}

void web_serve_metrics(struct request *request)
{
	struct scrape *scrape = xcalloc(1, sizeof *scrape);
	scrape->request = request;
	request_defer(request, release, scrape);
	scrape->status_poll = status_poll_start(on_status_polled, scrape);
}
