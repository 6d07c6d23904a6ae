#include "common/parse_time.h"

#include "common/numbers.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Such as 2h or 1h30m. NAN if it is not an age. */
static double age_in_seconds(const char *text)
{
	static const char units[] = "smhdw";
	static const int seconds[] = { 1, 60, 3600, 24 * 3600, 7 * 24 * 3600 };
	double age = 0;
	do {
		char *end;
		double number = strtod(text, &end);
		if (!isdigit((unsigned char)*text) || !*end || !strchr(units, *end))
			return NAN;
		age += number * seconds[strchr(units, *end) - units];
		text = end + 1;
	} while (*text);
	return age;
}

/* strptime() takes 31 February, which would count as a day in March. */
static bool is_in_calendar(struct tm date)
{
	struct tm noon = { .tm_year = date.tm_year,
			   .tm_mon = date.tm_mon,
			   .tm_mday = date.tm_mday,
			   .tm_hour = 12 };
	timegm(&noon);
	return noon.tm_mday == date.tm_mday;
}

/* NAN if it is not a date or a time of day. */
static double date_in_seconds(const char *text, time_t now)
{
	static const char *const layouts[] = {
		"%Y-%m-%dT%T", "%Y-%m-%d %T",	"%Y-%m-%dT%R", "%Y-%m-%d %R",
		"%Y-%m-%d",    "%Y%m%dT%H%M%S", "%T",	       "%R",
	};
	for (size_t i = 0; i < COUNT_OF(layouts); i++) {
		struct tm date, zone;
		localtime_r(&now, &date);
		date.tm_hour = date.tm_min = date.tm_sec = 0;
		date.tm_isdst = -1;
		const char *rest = strptime(text, layouts[i], &date);
		if (!rest || !is_in_calendar(date))
			continue;
		double fraction = 0;
		if (*rest == '.' && isdigit((unsigned char)rest[1]) && strstr(layouts[i], "%T"))
			fraction = strtod(rest, (char **)&rest);
		if (!*rest)
			return (double)mktime(&date) + fraction;
		rest = strptime(rest, "%z", memset(&zone, 0, sizeof zone));
		if (rest && !*rest)
			return (double)(timegm(&date) - zone.tm_gmtoff) + fraction;
	}
	return NAN;
}

bool parse_moment(const char *flag, const char *text, int64_t *unix_ns, struct error *err)
{
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	double present = (double)now.tv_sec + (double)now.tv_nsec / SECOND_NS;
	double seconds = strcmp(text, "now") == 0 ? present : present - age_in_seconds(text);
	if (isnan(seconds))
		seconds = date_in_seconds(text, now.tv_sec);
	if (text[0] == '@' && isdigit((unsigned char)text[1])) {
		char *end;
		double number = strtod(text + 1, &end);
		seconds = *end ? NAN : number;
	}
	if (isnan(seconds))
		return error_set(err, "%s takes an age such as 2h, or a time such as %s, not '%s'",
				 flag, "2025-01-31T14:00", text);
	const double latest = 9e9; /* What 64 bits of nanoseconds hold. */
	double whole, fraction = modf(fmin(fmax(seconds, 1), latest), &whole);
	*unix_ns = (int64_t)whole * SECOND_NS + (int64_t)(fraction * SECOND_NS);
	return true;
}

struct moment_text moment_text(int64_t unix_ns)
{
	struct moment_text moment = { "" };
	struct tm date = { 0 };
	int64_t unix_ms =
		unix_ns / MILLISECOND_NS + (unix_ns % MILLISECOND_NS >= MILLISECOND_NS / 2);
	localtime_r(&(time_t){ unix_ms / 1000 }, &date);
	size_t length = strftime(moment.text, sizeof moment.text, "%FT%T", &date);
	snprintf(moment.text + length, sizeof moment.text - length, ".%03d", (int)(unix_ms % 1000));
	return moment;
}
