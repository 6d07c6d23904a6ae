#include "daemon/service/http/query.h"

#include "common/cleanup.h"
#include "common/parse_time.h"
#include "formats/window_name.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

static bool parse_number(struct request *request, const char *name, int64_t least, int64_t most,
			 int64_t *out, struct error *err)
{
	const char *text = request_argument(request, name);
	if (!text)
		return true;
	char *end;
	errno = 0;
	*out = strtoll(text, &end, 10);
	return (isdigit((unsigned char)*text) && !*end && !errno && *out >= least &&
		*out <= most) ||
	       error_set(err, "%s cannot be '%s'", name, text);
}

/* The pages show UTC, so a time without a zone is in UTC too. */
static bool parse_time(const char *name, const char *text, int64_t *unix_ns, struct error *err)
{
	if (!text)
		return true;
	AUTO_FREE char *in_utc = xasprintf("%sZ", text);
	return parse_moment(name, in_utc, unix_ns, err) || parse_moment(name, text, unix_ns, err);
}

bool window_query_parse(struct request *request, struct window_query *query, struct error *err)
{
	*query = (struct window_query){ .service = request_argument(request, "service"),
					.since = request_argument(request, "since"),
					.until = request_argument(request, "until"),
					.page = 1 };
	int64_t uid = geteuid();
	bool ok = parse_number(request, "uid", 0, UINT32_MAX, &uid, err) &&
		  parse_number(request, "window", 1, INT64_MAX, &query->window_unix_ns, err) &&
		  parse_number(request, "page", 1, INT32_MAX, &query->page, err) &&
		  parse_time("since", query->since, &query->span.since_unix_ns, err) &&
		  parse_time("until", query->until, &query->span.until_unix_ns, err);
	query->uid = uid;
	return ok && time_span_check(&query->span, "since", "until", err);
}

struct search {
	const struct window_query *query;
	window_list found;
	struct stored_window last_before; /* Its path is NULL while there is none. */
};

static struct stored_window copy_window(const struct stored_window *window)
{
	struct stored_window copy = *window;
	copy.service = xstrdup(window->service);
	copy.path = xstrdup(window->path);
	return copy;
}

void window_free(struct stored_window *window)
{
	free((char *)window->service);
	free((char *)window->path);
}

static void consider(void *context, const struct stored_window *window)
{
	struct search *search = context;
	const struct window_query *query = search->query;
	int64_t start = window->start_unix_ns;
	if (!query->service) {
		ARRAY_PUSH(search->found, copy_window(window));
		return;
	}
	if (window->uid != query->uid || strcmp(window->service, query->service) != 0 ||
	    (query->window_unix_ns && start != query->window_unix_ns) ||
	    (query->until && start >= query->span.until_unix_ns))
		return;
	if (start >= query->span.since_unix_ns ||
	    window_was_written_after(start, window->written_unix_ns, query->span.since_unix_ns)) {
		ARRAY_PUSH(search->found, copy_window(window));
	} else if (start > search->last_before.start_unix_ns) {
		window_free(&search->last_before);
		search->last_before = copy_window(window);
	}
}

static int compare_windows(const void *left, const void *right)
{
	const struct stored_window *a = left, *b = right;
	int order = strcmp(a->service, b->service) ?: (a->uid > b->uid) - (a->uid < b->uid);
	return order
		       ?: (a->start_unix_ns > b->start_unix_ns) -
				  (a->start_unix_ns < b->start_unix_ns);
}

window_list query_windows(const char *folder, const struct window_query *query)
{
	struct search search = { .query = query };
	store_list(folder, consider, &search);
	if (search.last_before.path)
		ARRAY_PUSH(search.found, search.last_before);
	if (search.found.count)
		qsort(search.found.items, search.found.count, sizeof *search.found.items,
		      compare_windows);
	return search.found;
}

void window_list_free(window_list *windows)
{
	ARRAY_FOREACH(window, *windows)
		window_free(window);
	free(windows->items);
}

struct store_reader query_reader(const char *folder, const struct window_query *query,
				 const window_list *windows)
{
	struct store_reader reader = { .folder = folder, .owner = query->uid };
	ARRAY_FOREACH(window, *windows)
		ARRAY_PUSH(reader.windows,
			   (struct listed_file){ (char *)window->path, true, true, false });
	return reader;
}
