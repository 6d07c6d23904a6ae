#include "daemon/service/http/survey.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "daemon/service/profile_file.h"

#define MOST_UNPACKING_NS (2 * SECOND_NS)

static void read_overview(const struct store_reader *reader, size_t index, int64_t deadline_ns,
			  struct overview *overview)
{
	int code;
	uint8_t head[OVERVIEW_HEAD_SIZE];
	AUTO_CLOSE int file = store_reader_open(reader, index, &code);
	ssize_t size = file < 0 ? -1 : pread(file, head, sizeof head, 0);
	AUTO(profile_release) struct profile *profile = NULL;
	struct error unused;
	if (size > 0 && !overview_peek((struct bytes){ head, size }, overview) &&
	    clock_ns(CLOCK_MONOTONIC) < deadline_ns &&
	    profile_file_read(file, 0, &profile, &unused))
		*overview = overview_of(profile);
}

static bool ends_early(const struct store_reader *reader, const struct window_query *query,
		       const window_list *windows, size_t index)
{
	const struct stored_window *window = &windows->items[index];
	AUTO(profile_release) struct profile *profile = NULL;
	struct error unused;
	return window->start_unix_ns < query->span.since_unix_ns &&
	       !(store_reader_read(reader, index, &profile, &unused) && profile &&
		 time_span_holds(query->span, profile, window->path));
}

bool survey_windows(const char *folder, const struct window_query *query, window_list *windows,
		    struct overview *overviews, struct error *err)
{
	if (!windows->count)
		return true;
	AUTO(store_reader_stop) struct store_reader reader = query_reader(folder, query, windows);
	if (!store_reader_start(&reader, err))
		return false;
	int64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + MOST_UNPACKING_NS;
	for (size_t i = windows->count; i-- > 0;)
		read_overview(&reader, i, deadline_ns, &overviews[i]);
	size_t kept = 0;
	for (size_t i = 0; i < windows->count; i++) {
		if (ends_early(&reader, query, windows, i)) {
			window_free(&windows->items[i]);
			continue;
		}
		overviews[kept] = overviews[i];
		windows->items[kept++] = windows->items[i];
	}
	windows->count = kept;
	return true;
}
