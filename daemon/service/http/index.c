/* The page runs no script. Its links are relative, so it also works below a proxy's prefix. */
#include "daemon/service/http/index.h"

#include "daemon/service/http/chart.h"
#include "daemon/service/http/markup.h"

#include <inttypes.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS_PER_PAGE = 200 };

static const char head[] =
	"<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
	"<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
	"style-src 'unsafe-inline'; form-action 'self'\">\n"
	"<meta name=viewport content='width=device-width, initial-scale=1'>\n"
	"<style>\n"
	":root { color-scheme: light dark; --edge: #8884; --accent: #4353cc }\n"
	"@media (prefers-color-scheme: dark) { :root { --accent: #9aa6ff } }\n"
	"body { font: 15px/1.5 system-ui, sans-serif; max-width: 64em; margin: 2em auto;"
	" padding: 0 1em }\n"
	"h1 { font-size: 1.4em; margin-bottom: 0 }\n"
	"h1, .name { overflow-wrap: anywhere }\n"
	"a { color: var(--accent); text-decoration: none }\n"
	"a:hover { text-decoration: underline }\n"
	"p, small, th { color: GrayText; font-weight: normal }\n"
	"form, nav { display: flex; flex-wrap: wrap; gap: .5em 1em; align-items: center;"
	" margin: 1.2em 0 }\n"
	"input, button { font: inherit; padding: .15em .5em }\n"
	"table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums }\n"
	"th, td { padding: .3em .7em; border-bottom: 1px solid var(--edge); text-align: left;"
	" white-space: nowrap }\n"
	"tr > :first-child { padding-left: 0 }\n"
	".name { white-space: normal; min-width: 9em }\n"
	".right { text-align: right }\n"
	"td a + a { margin-left: 1em }\n"
	"svg { width: 100%; font-size: 12px; fill: GrayText }\n"
	"svg a:hover { text-decoration: none }\n"
	".target { fill: transparent } a:hover .target, a:focus .target { fill: #8883 }\n"
	".rule { stroke: var(--edge) } .zoom text { fill: var(--accent) }\n"
	"</style>\n";

static void print_size(FILE *out, int64_t bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB" };
	double size = (double)bytes;
	size_t unit = 0;
	for (; size >= 1000 && unit + 1 < COUNT_OF(units); unit++)
		size /= 1024;
	fprintf(out, "%.*f %s", unit && size < 10, size, units[unit]);
}

static void print_user(FILE *out, uid_t uid)
{
	const struct passwd *user = getpwuid(uid);
	if (user)
		print_text(out, user->pw_name);
	else
		fprintf(out, "%u", uid);
}

static int64_t size_of(const struct stored_window *windows, size_t count)
{
	int64_t size = 0;
	for (size_t i = 0; i < count; i++)
		size += windows[i].size;
	return size;
}

static const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}

struct page {
	int64_t number, last;
	size_t first_row, end_row;
};

static struct page choose_page(const struct window_query *query, size_t rows)
{
	struct page page = { .last = MAX((rows + ROWS_PER_PAGE - 1) / ROWS_PER_PAGE, 1) };
	page.number = MIN(query->page, page.last);
	page.first_row = (page.number - 1) * ROWS_PER_PAGE;
	page.end_row = MIN(page.first_row + ROWS_PER_PAGE, rows);
	return page;
}

static void print_pager(FILE *out, const struct window_query *query, struct page page)
{
	if (page.last == 1)
		return;
	fprintf(out, "<nav>Page %" PRId64 " of %" PRId64, page.number, page.last);
	const int64_t numbers[] = { 1, page.number - 1, page.number + 1, page.last };
	static const char *const names[] = { "First", "Previous", "Next", "Last" };
	struct window_query to = *query;
	for (size_t i = 0; i < COUNT_OF(numbers); i++) {
		to.page = numbers[i];
		if (to.page >= 1 && to.page <= page.last && to.page != page.number)
			print_link(out, "./", &to, names[i]);
	}
	fputs("</nav>\n", out);
}

static void print_service(FILE *out, const struct stored_window *windows, size_t count)
{
	struct window_query to = { .service = windows->service, .uid = windows->uid };
	fputs("<tr><td class=name>", out);
	print_link(out, "./", &to, to.service);
	fputs("<td>", out);
	print_user(out, to.uid);
	fprintf(out, "<td class=right>%zu<td class=right>", count);
	print_size(out, size_of(windows, count));
	print_time(out, "<td>%F %R", windows->start_unix_ns);
	print_time(out, "<td>%F %R<td class=right>", windows[count - 1].start_unix_ns);
	to.window_unix_ns = windows[count - 1].start_unix_ns;
	print_link(out, "report", &to, "Open newest");
	fputc('\n', out);
}

static void print_services(FILE *out, const struct window_query *query, const window_list *windows)
{
	ARRAY(size_t) starts = { 0 };
	for (size_t i = 0; i < windows->count; i++)
		if (i == 0 || windows->items[i].uid != windows->items[i - 1].uid ||
		    strcmp(windows->items[i].service, windows->items[i - 1].service) != 0)
			ARRAY_PUSH(starts, i);
	size_t count = starts.count;
	ARRAY_PUSH(starts, windows->count);

	fputs("<title>Sleepy</title>\n<h1>Sleepy</h1>\n", out);
	if (count == 0) {
		fputs("<p>Nothing is stored yet. A service appears here when its first window is "
		      "over, or its last process ends.\n",
		      out);
	} else {
		fprintf(out, "<p>%zu service%s, %zu window%s, ", count, plural(count),
			windows->count, plural(windows->count));
		print_size(out, size_of(windows->items, windows->count));
		fputs(". Times are UTC.\n<table>\n<tr><th>Service<th>User<th class=right>Windows"
		      "<th class=right>Size<th>Oldest<th>Newest<th>\n",
		      out);
		struct page page = choose_page(query, count);
		for (size_t row = page.first_row; row < page.end_row; row++)
			print_service(out, windows->items + starts.items[row],
				      starts.items[row + 1] - starts.items[row]);
		fputs("</table>\n", out);
		print_pager(out, query, page);
	}
	free(starts.items);
}

static void print_time_field(FILE *out, const char *label, const char *name, int64_t unix_ns)
{
	fprintf(out, "<label>%s <input type=datetime-local step=1 name=%s value=\"", label, name);
	if (unix_ns)
		print_time(out, "%FT%T", unix_ns);
	fputs("\"></label>\n", out);
}

/* Unless the query has a range, it offers the hour up to the newest window. */
static void print_form(FILE *out, const struct window_query *query, int64_t newest_unix_ns)
{
	fputs("<form action=\"./\"><input type=hidden name=service value=\"", out);
	print_escaped(out, query->service);
	fprintf(out, "\"><input type=hidden name=uid value=%u>\n", query->uid);
	bool has_range = query->since || query->until || !newest_unix_ns;
	print_time_field(out, "From", "since",
			 has_range ? query->span.since_unix_ns : newest_unix_ns - 3600 * SECOND_NS);
	print_time_field(out, "to", "until", query->until ? query->span.until_unix_ns : 0);
	fputs("<button formaction=report>Open report</button><button>List</button>"
	      "<button formaction=download>Download</button></form>\n",
	      out);
}

static void print_window(FILE *out, const struct stored_window *window)
{
	struct window_query to = { .service = window->service,
				   .uid = window->uid,
				   .window_unix_ns = window->start_unix_ns };
	print_time(out, "<tr><td>%F %T<td class=right>", window->start_unix_ns);
	print_size(out, window->size);
	fputs("<td class=right>", out);
	print_link(out, "report", &to, "Open");
	print_link(out, "download", &to, "Download");
	fputc('\n', out);
}

static void print_windows(FILE *out, const struct window_query *query, const window_list *windows,
			  const struct overview *overviews)
{
	size_t count = windows->count;
	fputs("<title>", out);
	print_text(out, query->service);
	fputs(" - Sleepy</title>\n<h1><a href=\"./\">Sleepy</a> / ", out);
	print_text(out, query->service);
	fprintf(out, "</h1>\n<p>%zu window%s of the user ", count, plural(count));
	print_user(out, query->uid);
	fprintf(out, "%s. Times are UTC.\n", query->since || query->until ? " in this range" : "");
	print_form(out, query, count ? windows->items[windows->count - 1].start_unix_ns : 0);
	if (count == 0)
		return;
	chart_print(out, query, windows, overviews);
	fputs("<table>\n<tr><th>Start<th class=right>Size<th>\n", out);
	struct page page = choose_page(query, count);
	for (size_t row = page.first_row; row < page.end_row; row++)
		print_window(out, &windows->items[windows->count - 1 - row]);
	fputs("</table>\n", out);
	print_pager(out, query, page);
}

void web_index_print(FILE *out, const struct window_query *query, const window_list *windows,
		     const struct overview *overviews)
{
	fputs(head, out);
	if (query->service)
		print_windows(out, query, windows, overviews);
	else
		print_services(out, query, windows);
}
