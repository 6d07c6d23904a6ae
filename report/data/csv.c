#include "report/data/csv.h"

#include "common/cleanup.h"
#include "common/text.h"

#include <string.h>

void csv_print_text(const char *text, FILE *out)
{
	AUTO_FREE char *shown = text_for_terminal(text);
	char first = shown[strspn(shown, " ")];
	/* Some locales' spreadsheets split at semicolons. */
	bool needs_quotes = strpbrk(shown, ",;\"");
	if (needs_quotes)
		fputc('"', out);
	if (first && strchr("=+-@", first))
		fputc('\'', out);
	for (const char *at = shown; *at; at++) {
		if (*at == '"')
			fputc('"', out);
		fputc(*at, out);
	}
	if (needs_quotes)
		fputc('"', out);
}
