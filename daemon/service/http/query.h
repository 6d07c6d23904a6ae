/* daemon/service/http/query.h: the stored windows that a request asks about. */
#pragma once
#include "common/memory.h"
#include "daemon/service/http/server.h"
#include "daemon/service/store/reader.h"
#include "daemon/service/store/store.h"
#include "formats/folder.h"

struct window_query {
	const char *service; /* NULL for every service of every user. */
	uid_t uid;
	const char *since, *until; /* As the request wrote them; NULL if open. */
	struct time_span span;
	int64_t window_unix_ns; /* The start of a single window, or 0. */
	int64_t page;		/* From 1. */
};

/* The query borrows from the request. */
MUST_CHECK bool window_query_parse(struct request *request, struct window_query *query,
				   struct error *err);

typedef ARRAY(struct stored_window) window_list;

/* By service and user, and the oldest first. A name tells only when its window starts, so those
 * from before `since` that may reach into the range are there too. Blocks. */
window_list query_windows(const char *folder, const struct window_query *query);
void window_free(struct stored_window *window); /* One of such a list. */
void window_list_free(window_list *windows);
/* For such a list of one service; it is yet to be started. */
struct store_reader query_reader(const char *folder, const struct window_query *query,
				 const window_list *windows);
