#include "daemon/service/http/markup.h"

#include "common/cleanup.h"
#include "common/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <time.h>

void print_escaped(FILE *out, const char *text)
{
	for (; *text; text++)
		fprintf(out, strchr("<>&\"'", *text) ? "&#%d;" : "%c", *text);
}

void print_text(FILE *out, const char *text)
{
	AUTO_FREE char *shown = text_for_terminal(text);
	print_escaped(out, shown);
}

static void print_argument(FILE *out, const char *name, const char *value)
{
	if (!value)
		return;
	fprintf(out, "%s=", name);
	for (const unsigned char *at = (const void *)value; *at; at++)
		fprintf(out, isalnum(*at) || strchr("-._", *at) ? "%c" : "%%%02X", *at);
	fputs("&amp;", out);
}

void open_link(FILE *out, const char *route, const struct window_query *to)
{
	fprintf(out, "<a href=\"%s?", route);
	print_argument(out, "service", to->service);
	print_argument(out, "since", to->since);
	print_argument(out, "until", to->until);
	if (to->window_unix_ns)
		fprintf(out, "window=%" PRId64 "&amp;", to->window_unix_ns);
	if (to->page)
		fprintf(out, "page=%" PRId64 "&amp;", to->page);
	fprintf(out, "uid=%u\">", to->uid);
}

void print_link(FILE *out, const char *route, const struct window_query *to, const char *text)
{
	open_link(out, route, to);
	print_text(out, text);
	fputs("</a>", out);
}

void print_time(FILE *out, const char *layout, int64_t unix_ns)
{
	char text[64];
	struct tm date;
	strftime(text, sizeof text, layout, gmtime_r(&(time_t){ unix_ns / SECOND_NS }, &date));
	fputs(text, out);
}
