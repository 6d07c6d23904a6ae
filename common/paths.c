#include "common/paths.h"

#include "common/clock.h"
#include "common/platform_x86_64.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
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

static bool expand(const char *pattern, const char *program, int pid, char *out, size_t room)
{
	for (const char *at = pattern; *at; at++) {
		char field[UTC_STAMP_SIZE] = { *at };
		const char *text = field;
		if (*at == '%' && at[1] && strchr("ept%", at[1])) {
			at++;
			if (*at == 'e')
				text = program;
			else if (*at == 'p')
				snprintf(field, sizeof field, "%d", pid);
			else if (*at == 't')
				utc_stamp(clock_ns(CLOCK_REALTIME) / SECOND_NS, field);
		}
		size_t length = strlen(text);
		if (length >= room)
			return false;
		memcpy(out, text, length + 1);
		out += length;
		room -= length;
	}
	return true;
}

static bool check_writable(const char *path, struct error *err)
{
	struct stat status;
	bool exists = stat(path, &status) == 0;
	if (exists && S_ISDIR(status.st_mode))
		return error_set(err, "cannot write %s: it is a folder", path);
	if (!exists && errno != ENOENT)
		return error_from_errno(err, errno, "cannot write %s", path);

	/* A file is replaced by renaming, which takes the permission of the folder that it is
	 * really in. */
	char checked[PATH_MAX];
	if (!exists || !realpath(path, checked))
		snprintf(checked, sizeof checked, "%s", path);
	if (!exists || S_ISREG(status.st_mode))
		strrchr(checked, '/')[1] = '\0';
	int refusal = access(checked, W_OK) == 0 ? 0 : errno;
	return !refusal || error_from_errno(err, refusal, "cannot write %s", path);
}

bool output_path(const char *pattern, const char *program, int pid, char path[PATH_MAX],
		 struct error *err)
{
	size_t used = 0;
	if (pattern[0] != '/') {
		if (!getcwd(path, PATH_MAX - 1))
			return error_from_errno(err, errno, "cannot write %s in the current folder",
						pattern);
		used = strlen(path);
		if (used > 1)
			path[used++] = '/';
	}
	path[used] = '\0';
	if (!expand(pattern, program, pid, path + used, PATH_MAX - used))
		return error_set(err, "the path %.200s... is too long", pattern);
	return check_writable(path, err);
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
