#include "cli/options/options.h"

#include "common/suggest.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int option_choice(const char *flag, const char *word, const char *const *words, struct error *err)
{
	char all[256] = "";
	struct suggestion near = { .typed = word };
	for (int i = 0; words[i]; i++) {
		if (strcmp(word, words[i]) == 0)
			return i;
		suggestion_offer(&near, words[i]);
		size_t used = strlen(all);
		snprintf(all + used, sizeof all - used, "%s%s", i ? "|" : "", words[i]);
	}
	if (near.word)
		error_set(err, "%s takes %s, not '%s' (did you mean '%s'?)", flag, all, word,
			  near.word);
	else
		error_set(err, "%s takes %s, not '%s'", flag, all, word);
	return -1;
}

bool option_format(const char *word, enum output_format *out, struct error *err)
{
	static const char *const words[] = { "text", "json", "csv", NULL };
	int index = option_choice("--format", word, words, err);
	if (index >= 0)
		*out = index;
	return index >= 0;
}

bool option_limit(const char *flag, const char *text, size_t *out, struct error *err)
{
	char *end;
	errno = 0;
	size_t number = strtoul(text, &end, 10);
	if (!isdigit((unsigned char)*text) || *end || errno)
		return error_set(err, "%s takes a whole number, not '%s'", flag, text);
	*out = number ? number : SIZE_MAX;
	return true;
}

bool option_percent(const char *flag, const char *text, double *out, struct error *err)
{
	char *end;
	double percent = strtod(text, &end);
	if (end == text || end[*end == '%'] || !(percent >= 0 && percent <= 100))
		return error_set(err, "%s takes a percentage from 0 to 100, not '%s'", flag, text);
	*out = percent;
	return true;
}
