#include "report/text/status_text.h"

#include "common/cleanup.h"
#include "report/terminal/quantity.h"
#include "report/terminal/terminal.h"

#include <pwd.h>
#include <string.h>

enum { MAX_NAME_COLUMNS = 40, USER_COLUMNS = 12 };

static const char *text_of(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));
	return text ? text : "";
}

static double number_of(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

static struct quantity amount_of(const json_t *object, const char *key, const char *unit)
{
	return quantity_of(json_integer_value(json_object_get(object, key)), unit);
}

static struct quantity uptime_of(double seconds)
{
	static const struct {
		double seconds;
		const char *name;
	} units[] = { { 86400, "days" }, { 3600, "hours" }, { 60, "minutes" }, { 1, "s" } };
	size_t unit = 0;
	while (unit + 1 < COUNT_OF(units) && seconds < 2 * units[unit].seconds)
		unit++;
	struct quantity uptime;
	snprintf(uptime.text, sizeof uptime.text, "%.0f %s", seconds / units[unit].seconds,
		 units[unit].name);
	return uptime;
}

static void print_settings(const struct terminal *terminal, const json_t *status)
{
	terminal_note(terminal, "sleepyd", "%s, process %.0f, up %s, on %s",
		      text_of(status, "version"), number_of(status, "pid"),
		      uptime_of(number_of(status, "uptime_seconds")).text,
		      text_of(status, "socket"));
	const json_t *figures = json_object_get(status, "figures");
	terminal_note(terminal, "store", "%s: %s in %s window%s of %g s", text_of(status, "dir"),
		      amount_of(figures, "stored_bytes", "bytes").text,
		      amount_of(figures, "stored_windows", "count").text,
		      number_of(figures, "stored_windows") == 1 ? "" : "s",
		      number_of(status, "window_seconds"));
	AUTO_FREE char *age = xasprintf("%g day%s", number_of(status, "keep_days"),
					number_of(status, "keep_days") == 1 ? "" : "s");
	terminal_note(
		terminal, "keeps", "%s, and %s", number_of(status, "keep_days") ? age : "any age",
		number_of(status, "keep_bytes") ? amount_of(status, "keep_bytes", "bytes").text
						: "any size");
	if (*text_of(status, "listen"))
		terminal_note(terminal, "http", "%s", text_of(status, "listen"));
}

static void print_cell(const struct terminal *terminal, const char *text, int columns)
{
	terminal_pad(terminal,
		     columns + 2 - terminal_print(terminal, text, STYLE_PLAIN, columns, CUT_END));
}

static void print_service(const struct terminal *terminal, const json_t *service, int name_columns)
{
	uid_t uid = (uid_t)json_integer_value(json_object_get(service, "uid"));
	const struct passwd *user = getpwuid(uid);
	AUTO_FREE char *number = xasprintf("%u", uid);
	AUTO_FREE char *rate = xasprintf("%.0f Hz", number_of(service, "hz"));
	print_cell(terminal, text_of(service, "name"), name_columns);
	print_cell(terminal, user ? user->pw_name : number, USER_COLUMNS);
	printf("%9s %8s %9s %13s %7s\n", amount_of(service, "processes", "count").text,
	       amount_of(service, "threads", "count").text, number_of(service, "hz") ? rate : "off",
	       amount_of(service, "samples", "count").text,
	       amount_of(service, "lost_samples", "count").text);
}

static void print_services(const struct terminal *terminal, const json_t *status)
{
	const json_t *services = json_object_get(status, "services");
	if (number_of(json_object_get(status, "figures"), "silent_workers"))
		puts("A worker is stopped or busy, so its programs are not listed.");
	else if (json_array_size(services) == 0)
		puts("No program is connected.");
	if (json_array_size(services) == 0)
		return;
	int columns = (int)strlen("SERVICE");
	for (size_t i = 0; i < json_array_size(services); i++)
		columns = MAX(columns, text_columns(text_of(json_array_get(services, i), "name")));
	columns = MIN(columns, MAX_NAME_COLUMNS);
	printf("%s%-*s  %-*s  PROCESSES  THREADS      RATE       SAMPLES    LOST%s\n",
	       terminal_style(terminal, STYLE_BOLD), columns, "SERVICE", USER_COLUMNS, "USER",
	       terminal_style(terminal, STYLE_PLAIN));
	for (size_t i = 0; i < json_array_size(services); i++)
		print_service(terminal, json_array_get(services, i), columns);
}

/* That nothing was lost is worth a line; other zeros are not. */
static void print_figures(const struct terminal *terminal, const json_t *status)
{
	json_t *figures = json_object_get(status, "figures"), *value;
	const char *key;
	puts("Since it started:");
	json_object_foreach(figures, key, value)
	{
		bool is_shown_above = strstr(key, "stored") || strstr(key, "silent");
		if (is_shown_above || (!json_integer_value(value) && !strstr(key, "lost")))
			continue;
		printf("%15s  ", amount_of(figures, key, "count").text);
		terminal_print(terminal, text_of(json_object_get(status, "meanings"), key),
			       STYLE_PLAIN, UNLIMITED, CUT_END);
		putchar('\n');
	}
}

void status_print(json_t *status)
{
	struct terminal terminal = terminal_of(stdout);
	print_settings(&terminal, status);
	putchar('\n');
	print_services(&terminal, status);
	putchar('\n');
	print_figures(&terminal, status);
}
