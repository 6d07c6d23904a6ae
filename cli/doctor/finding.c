#include "cli/doctor/finding.h"

#include "common/cleanup.h"
#include "common/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { SUBJECT_WIDTH = 20, TEXT_COLUMN = 31, LINE_WIDTH = 100 };

void print_finding(enum verdict verdict, const char *subject, const char *format, ...)
{
	static const char *const words[] = { "ok", "note", "PROBLEM" };
	struct error finding;
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(finding.message, sizeof finding.message, format, arguments);
	va_end(arguments);

	AUTO_FREE char *safe_subject = text_for_terminal(subject);
	AUTO_FREE char *text = text_for_terminal(finding.message);
	int column = printf("  %-7s %-*s", words[verdict], SUBJECT_WIDTH, safe_subject);
	for (char *rest = text, *word; (word = strsep(&rest, " "));) {
		if (word > text && column + strlen(word) >= LINE_WIDTH)
			column = printf("\n%*s", TEXT_COLUMN - 1, "") - 1;
		column += printf(" %s", word);
	}
	putchar('\n');
}
