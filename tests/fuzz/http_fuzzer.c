/* What is ours to parse of a request: a line for its Host header, and one for each argument. */
#include "common/clock.h"
#include "daemon/service/config/listen_address.h"
#include "daemon/service/http/host.h"
#include "daemon/service/http/index.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

static const char *const names[] = { "service", "uid", "since", "until", "window", "page" };

struct request {
	char *values[COUNT_OF(names)];
};

/* Stands in for daemon/service/http/server.c. */
const char *request_argument(struct request *request, const char *name)
{
	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (strcmp(names[i], name) == 0 && *request->values[i])
			return request->values[i];
	return NULL;
}

static void check_host(const char *host)
{
	REQUIRE(!web_host_is_known(host, ",*.fleet") || strcasestr(host, ".fleet") ||
		strcasestr(host, "localhost") || !host[strspn(host, "[]:.0123456789abcdefABCDEF")]);

	union web_address address, again;
	struct error err;
	if (!web_address_parse(host, &address, &err))
		return;
	AUTO_FREE char *spelled = web_address_spell(&address);
	REQUIRE(web_address_parse(spelled, &again, &err));
	REQUIRE(memcmp(&address.v6, &again.v6, sizeof again.v6) == 0);
}

static size_t markup_in_page(const struct window_query *query)
{
	struct stored_window window = { .service = query->service ?: "app",
					.start_unix_ns = query->span.since_unix_ns ?: SECOND_NS };
	AUTO_FREE char *page = NULL;
	size_t size, count = 0;
	FILE *out = open_memstream(&page, &size);
	web_index_print(out, query, &(window_list){ .items = &window, .count = 1 },
			&(struct overview){ 0 });
	REQUIRE(fclose(out) == 0);
	for (const char *at = page; (at = strpbrk(at, "<>\"'")); at++)
		count++;
	return count;
}

static void check_query(const struct window_query *query)
{
	REQUIRE(query->page >= 1 && query->window_unix_ns >= 0);
	REQUIRE(query->span.since_unix_ns >= 0);
	REQUIRE(!query->span.until_unix_ns ||
		query->span.since_unix_ns < query->span.until_unix_ns);

	struct window_query harmless = *query;
	harmless.service = query->service ? "app" : NULL;
	harmless.since = query->since ? "1h" : NULL;
	harmless.until = query->until ? "1m" : NULL;
	REQUIRE(markup_in_page(query) == markup_in_page(&harmless));
}

void fuzz(struct bytes input)
{
	AUTO_FREE char *host = take_line(&input);
	check_host(host);

	struct request request;
	for (size_t i = 0; i < COUNT_OF(names); i++)
		request.values[i] = take_line(&input);
	struct window_query query;
	struct error err = { "" };
	if (window_query_parse(&request, &query, &err))
		check_query(&query);
	else
		check_error(&err);
	for (size_t i = 0; i < COUNT_OF(names); i++)
		free(request.values[i]);
}
