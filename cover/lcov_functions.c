#include "cover/lcov_functions.h"

#include "common/cleanup.h"
#include "common/memory.h"
#include "symbolize/demangle.h"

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

unsigned *lcov_function_lines(const struct tally_file *file)
{
	struct start {
		unsigned line, called_above; /* The second may be on the same line; 0 for none. */
		size_t index;
	};
	size_t count = 0, index = 0;
	unsigned *lines = xcalloc(HASH_COUNT(file->functions) + 1, sizeof *lines), called = 0;
	AUTO_FREE struct start *starts = xcalloc(HASH_COUNT(file->functions) + 1, sizeof *starts);
	TALLY_FOREACH(function, file->functions) {
		if (!strstr(function->name, LAMBDA)) {
			called = function->hits ? function->line : called;
			starts[count++] = (struct start){ function->line, called, index };
		}
		lines[index++] = function->line;
	}
	ARRAY(unsigned) ran = { 0 };
	TALLY_FOREACH(line, file->lines)
		if (line->hits)
			ARRAY_PUSH(ran, line->number);

	/* From the bottom up, since the function above one that moves reaches further. */
	for (unsigned next = UINT_MAX; count;) {
		const struct start last = starts[count - 1];
		while (ran.count && ran.items[ran.count - 1] >= next)
			ran.count--;
		bool moves = last.called_above && last.called_above != last.line && ran.count &&
			     ran.items[ran.count - 1] >= last.line;
		for (; count && starts[count - 1].line == last.line; count--)
			lines[starts[count - 1].index] = moves ? last.called_above : last.line;
		next = moves ? next : last.line;
	}
	free(ran.items);
	return lines;
}
