#include "report/terminal/terminal.h"

#include "common/cleanup.h"
#include "common/text.h"

#include <locale.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <wchar.h>

enum { NARROWEST = 20, USUAL_WIDTH = 80, USUAL_HEIGHT = 24 };

static const char *setting(const char *name)
{
	const char *value = getenv(name);
	return value && *value ? value : NULL;
}

struct terminal terminal_of(FILE *out)
{
	struct terminal terminal = { .out = out, .width = UNLIMITED, .height = UNLIMITED };
	struct winsize size;
	if (ioctl(fileno(out), TIOCGWINSZ, &size) == 0) {
		terminal.width = size.ws_col ?: USUAL_WIDTH;
		terminal.height = size.ws_row ?: USUAL_HEIGHT;
		terminal.has_color =
			!setting("NO_COLOR") && strcmp(setting("TERM") ?: "", "dumb") != 0;
	}
	long columns = strtol(setting("COLUMNS") ?: "", NULL, 10);
	if (columns > 0)
		terminal.width = MIN(columns, UNLIMITED);
	terminal.width = MAX(terminal.width, NARROWEST);
	/* By its name, since the locale need not be installed for the terminal to speak it. */
	const char *locale = setting("LC_ALL") ?: setting("LC_CTYPE") ?: setting("LANG") ?: "";
	terminal.has_unicode = strcasestr(locale, "UTF-8") || strcasestr(locale, "utf8");
	return terminal;
}

const char *terminal_style(const struct terminal *terminal, enum style style)
{
	static const char *const codes[] = {
		[STYLE_PLAIN] = "\033[0m", [STYLE_BOLD] = "\033[1m",
		[STYLE_DIM] = "\033[2m",   [STYLE_POSITION] = "\033[36m",
		[STYLE_BAR] = "\033[31m",  [STYLE_WARNING] = "\033[33m",
	};
	return terminal->has_color ? codes[style] : "";
}

const char *terminal_glyph(const struct terminal *terminal, const char *unicode, const char *ascii)
{
	return terminal->has_unicode ? unicode : ascii;
}

/* Steps over one character of valid UTF-8, and returns its columns. */
static int pass_character(const char **at)
{
	const char *start = (*at)++;
	if ((uint8_t)*start < 0x80)
		return 1;
	while ((**at & 0xc0) == 0x80)
		(*at)++;
	static locale_t utf8;
	if (!utf8 && !(utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL)))
		return 1;
	locale_t usual = uselocale(utf8);
	wchar_t character = 0;
	mbrtowc(&character, start, *at - start, &(mbstate_t){ 0 });
	int columns = wcwidth(character);
	uselocale(usual);
	return columns < 0 ? 1 : columns;
}

static int count_columns(const char *shown)
{
	int columns = 0;
	while (*shown)
		columns += pass_character(&shown);
	return columns;
}

/* The end of the longest start of `shown` that fits. */
static const char *end_of_fit(const char *shown, int limit)
{
	for (const char *next = shown; *next && (limit -= pass_character(&next)) >= 0;)
		shown = next;
	return shown;
}

int text_columns(const char *text)
{
	AUTO_FREE char *shown = text_for_terminal(text);
	return count_columns(shown);
}

static char *shorten(const char *shown, int limit, enum cut cut, const char *mark)
{
	int room = limit - count_columns(mark);
	if (room < 0)
		return xstrdup("");
	if (cut == CUT_END)
		return xasprintf("%.*s%s", (int)(end_of_fit(shown, room) - shown), shown, mark);
	for (int excess = count_columns(shown) - room; excess > 0;)
		excess -= pass_character(&shown);
	return xasprintf("%s%s", mark, shown);
}

int terminal_print(const struct terminal *terminal, const char *text, enum style style, int limit,
		   enum cut cut)
{
	AUTO_FREE char *whole = text_for_terminal(text), *part = NULL;
	if (count_columns(whole) > limit)
		part = shorten(whole, limit, cut, terminal_glyph(terminal, "…", ".."));
	const char *shown = part ?: whole;
	if (style == STYLE_PLAIN || !*shown)
		fputs(shown, terminal->out);
	else
		fprintf(terminal->out, "%s%s%s", terminal_style(terminal, style), shown,
			terminal_style(terminal, STYLE_PLAIN));
	return count_columns(shown);
}

void terminal_pad(const struct terminal *terminal, int columns)
{
	fprintf(terminal->out, "%*s", MAX(columns, 0), "");
}

void terminal_note(const struct terminal *terminal, const char *label, const char *format, ...)
{
	char text[4096];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);

	int indent = label ? LABEL_COLUMNS : 0;
	if (label)
		terminal_pad(terminal,
			     indent - terminal_print(terminal, label, STYLE_DIM, indent, CUT_END));
	AUTO_FREE char *shown = text_for_terminal(text);
	for (const char *rest = shown;; terminal_pad(terminal, indent)) {
		const char *end = end_of_fit(rest, terminal->width - indent);
		const char *space = *end ? memrchr(rest, ' ', end - rest + 1) : NULL;
		if (space && space > rest)
			end = space;
		fprintf(terminal->out, "%.*s\n", (int)(end - rest), rest);
		rest = end + strspn(end, " ");
		if (!*rest)
			return;
	}
}
