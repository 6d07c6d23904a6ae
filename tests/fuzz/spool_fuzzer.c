/* A file that waits to be pushed: a line with its name, then its content, up to the requests. */
#include "daemon/service/profile_file.h"
#include "daemon/service/push/labels.h"
#include "daemon/service/push/parts.h"
#include "daemon/service/push/spool.c" // NOLINT(bugprone-suspicious-include)
#include "tests/fuzz/fuzz.h"

static void check_progress(int file, struct spool_progress progress)
{
	struct error err;
	struct spooled_window again = { 0 };
	progress.parts_done++;
	REQUIRE(spool_save_progress(file, progress, &err) && spool_read(file, &again, &err));
	REQUIRE(memcmp(&again.progress, &progress, sizeof progress) == 0);
	free(again.service);
}

/* A service's name cannot add labels of its own. */
static void check_series(const char *service, uid_t uid)
{
	AUTO_FREE char *series = push_series_name(service, "host", uid);
	REQUIRE(strchr(series, '{') == strrchr(series, '{'));
	REQUIRE(strchr(series, '}') == series + strlen(series) - 1);
}

static void check_parts(int file, off_t offset)
{
	struct error err = { "" };
	AUTO(profile_release) struct profile *profile = NULL;
	if (!profile_file_read(file, offset, &profile, &err)) {
		check_error(&err);
		return;
	}
	/* Only a timely window is read, so its start is about now. */
	AUTO(push_parts_free) push_parts parts = push_parts_make(profile, 1800000000 * SECOND_NS);
	ARRAY_FOREACH(part, parts)
		REQUIRE(part->body.size && part->start_unix_ns <= part->end_unix_ns);
}

void fuzz(struct bytes input)
{
	AUTO_FREE char *name = take_line(&input);
	struct spool_entry entry = { 0 };
	if (parse_name(name, &entry))
		spool_is_timely(&entry);

	AUTO_CLOSE int file = file_of(input);
	struct spooled_window window = { 0 };
	struct error err = { "" };
	if (!spool_read(file, &window, &err)) {
		check_error(&err);
		return;
	}
	AUTO_FREE char *service = window.service;
	REQUIRE((size_t)window.profile_offset <= input.size);
	check_progress(file, window.progress);
	check_series(service, entry.uid);
	check_parts(file, window.profile_offset);
}
