#include "formats/time_set.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static int earlier_first(const void *left, const void *right)
{
	const struct interval *a = left, *b = right;
	return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

int64_t time_set_tidy(time_set *times)
{
	if (times->count)
		qsort(times->items, times->count, sizeof *times->items, earlier_first);
	size_t kept = 0;
	ARRAY_FOREACH(time, *times) {
		struct interval *last = kept ? &times->items[kept - 1] : NULL;
		if (last && time->start_ns <= last->end_ns)
			last->end_ns = MAX(last->end_ns, time->end_ns);
		else
			times->items[kept++] = *time;
	}
	times->count = kept;
	int64_t covered_ns = 0;
	ARRAY_FOREACH(time, *times)
		covered_ns += MAX(interval_length(*time), 0);
	return covered_ns;
}

/* Each number is the step from the one before: to a start, to its end, to the next start. */
char *time_set_text(const time_set *times)
{
	char *text = xcalloc(times->count + 1, 2 * sizeof " 9223372036854775807"), *end = text;
	int64_t last_ns = 0;
	ARRAY_FOREACH(time, *times) {
		end += sprintf(end, "%s%" PRId64 " %" PRId64, end == text ? "" : " ",
			       time->start_ns - last_ns, interval_length(*time));
		last_ns = time->end_ns;
	}
	return text;
}

static bool take_step(const char **text, int64_t *time_ns)
{
	char *end;
	int64_t step_ns = strtoll(*text, &end, 10);
	bool is_number = end != *text;
	*text = end;
	return is_number && step_ns >= 0 && !__builtin_add_overflow(*time_ns, step_ns, time_ns);
}

bool time_set_parse(const char *text, time_set *times)
{
	int64_t time_ns = 0;
	do {
		if (!take_step(&text, &time_ns))
			return false;
		int64_t start_ns = time_ns;
		if (!take_step(&text, &time_ns))
			return false;
		ARRAY_PUSH(*times, (struct interval){ start_ns, time_ns });
	} while (*text);
	return true;
}
