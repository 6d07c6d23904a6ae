#include "common/protocol/paths.h"

#include "common/clock.h"
#include "common/platform_x86_64.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static unsigned days_in(unsigned year, unsigned month)
{
	static const uint8_t lengths[] = { 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31 };
	bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
	return lengths[month] + (month == 1 && leap);
}

/* gmtime() would load the time zone, before the program has had its chance to choose one. */
void utc_stamp(int64_t unix_seconds, char stamp[UTC_STAMP_SIZE])
{
	uint64_t seconds = MAX(unix_seconds, 0), day = seconds / 86400;
	unsigned year = 1970, month = 0, time = seconds % 86400;
	while (day >= days_in(year, month)) {
		day -= days_in(year, month);
		month = (month + 1) % 12;
		year += month == 0;
	}
	snprintf(stamp, UTC_STAMP_SIZE, "%04u%02u%02uT%02u%02u%02uZ", year % 10000, month + 1,
		 (unsigned)day % 31 + 1, time / 3600, time / 60 % 60, time % 60);
}

const char *path_within_process(const char *path)
{
	static const char *const starts[] = { "/proc/self/", "/proc/thread-self/", "/dev/fd/" };
	for (size_t i = 0; i < COUNT_OF(starts); i++)
		if (strncmp(path, starts[i], strlen(starts[i])) == 0)
			return path + (path[1] == 'd' ? strlen("/dev/") : strlen(starts[i]));
	return NULL;
}

static bool find_near(const char *known, const char *name, char path[PATH_MAX])
{
	static const char *const places[] = { "",
					      "../bin/",
					      "../../bin/",
					      "../sbin/",
					      "../lib/",
					      "../lib64/",
					      ("../" PLATFORM_LIBRARIES "/") };
	const char *slash = strrchr(known, '/');
	int folder = slash ? (int)(slash + 1 - known) : 0;
	for (size_t i = 0; i < COUNT_OF(places); i++)
		if (snprintf(path, PATH_MAX, "%.*s%s%s", folder, known, places[i], name) <
			    PATH_MAX &&
		    access(path, F_OK) == 0)
			return true;
	return false;
}

bool find_sibling(const char *known, const char *name, char path[PATH_MAX], struct error *err)
{
	char resolved[PATH_MAX];
	if (find_near(known, name, path) ||
	    (realpath(known, resolved) && find_near(resolved, name, path)))
		return true;
	return error_set(err, "cannot find %s; it belongs beside %s, or in the same prefix", name,
			 known);
}
