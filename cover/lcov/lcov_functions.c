#include "cover/lcov/lcov_functions.h"

#include "common/cleanup.h"
#include "common/memory.h"
#include "symbolize/names/demangle.h"

#include <limits.h>

#define LAMBDA "{lambda("

/* As gcc's symbols, gcc's debug information and clang have it. */
static bool is_lambda(const char *signature)
{
	const char *type = strstr(signature, "{lambda") ?: strstr(signature, "$_");
	return type && strstr(type, "::operator()");
}

char *lcov_function_name(const char *name)
{
	AUTO(function_name_free) struct function_name plain = { 0 };
	if (is_mangled(name))
		plain = demangle(name);
	const char *signature = plain.signature ?: name;
	char *written = !is_lambda(signature)	    ? xstrdup(name)
			: strstr(signature, LAMBDA) ? xstrdup(signature)
						    : xasprintf("%s " LAMBDA ")}", signature);
	for (char *comma = written; (comma = strchr(comma, ','));)
		*comma = ';';
	return written;
}

char *lcov_function_signature(const char *name)
{
	AUTO(function_name_free) struct function_name plain = demangle(name);
	char *shown = xstrdup(plain.signature ?: name), *mark = strstr(shown, " " LAMBDA ")}");
	if (mark && !mark[strlen(" " LAMBDA ")}")])
		*mark = '\0';
	for (char *comma = shown; !is_mangled(name) && (comma = strchr(comma, ';'));)
		*comma = ',';
	return shown;
}

struct start {
	unsigned line;
	bool was_called;
	size_t index; /* Among the file's functions. */
};

typedef ARRAY(struct start) start_list;

/* The line with an inlined function's name has no code. */
static void start_at_listed_lines(const struct counts_file *file, unsigned *lines)
{
	const struct counts_line *listed = file->lines;
	COUNTS_FOREACH(function, file->functions) {
		while (listed && listed->number < function->line && listed->hh.next)
			listed = listed->hh.next;
		*lines++ = listed ? listed->number : function->line;
	}
}

/* From the bottom up, since the function above one that moves reaches further. */
static void move_into_callers(const struct counts_file *file, start_list starts, unsigned *lines)
{
	ARRAY(unsigned) ran = { 0 };
	COUNTS_FOREACH(line, file->lines)
		if (line->hits)
			ARRAY_PUSH(ran, line->number);
	size_t called = starts.count; /* The functions up to the last called one. */
	for (unsigned next = UINT_MAX; starts.count;) {
		unsigned line = starts.items[starts.count - 1].line;
		while (called && (called > starts.count || !starts.items[called - 1].was_called))
			called--;
		while (ran.count && ran.items[ran.count - 1] >= next)
			ran.count--;
		bool has_line_that_ran = ran.count && ran.items[ran.count - 1] >= line;
		unsigned written =
			called && has_line_that_ran ? starts.items[called - 1].line : line;
		for (; starts.count && starts.items[starts.count - 1].line == line; starts.count--)
			lines[starts.items[starts.count - 1].index] = written;
		next = written == line ? line : next;
	}
	free(ran.items);
}

unsigned *lcov_function_lines(const struct counts_file *file)
{
	unsigned *lines = xcalloc(HASH_COUNT(file->functions) + 1, sizeof *lines);
	start_at_listed_lines(file, lines);
	start_list starts = { 0 };
	size_t index = 0;
	COUNTS_FOREACH(function, file->functions) {
		if (!strstr(function->name, LAMBDA))
			ARRAY_PUSH(starts,
				   (struct start){ lines[index], function->hits > 0, index });
		index++;
	}
	move_into_callers(file, starts, lines);
	free(starts.items);
	return lines;
}
