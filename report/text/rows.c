#include "report/text/rows.h"

#include "analysis/select/ownership.h"
#include "common/cleanup.h"
#include "common/key_set.h"
#include "common/text.h"
#include "formats/profile/address.h"
#include "formats/profile/names.h"
#include "report/terminal/command_text.h"
#include "report/text/row_numbers.h"
#include "report/text/waiters.h"

#include <inttypes.h>
#include <string.h>

enum {
	GAP = 2,
	NAMES_ROOM = 38,   /* What the numbers leave for a name and a place. */
	NAME_COLUMN = 48,  /* In a pipe, a longer name pushes only its own row to the right. */
	LONG_NAME = 80,	   /* Even there, a longer one loses its template arguments. */
	LEAST_SOURCE = 40, /* With less room, the source gets a line of its own. */
	LONGEST_SOURCE = 120,
	SOURCE_INDENT = 8,
	LEAST_ROWS = 8,
};

int function_columns(const char *function)
{
	int columns = text_columns(function);
	if (columns <= LONG_NAME)
		return columns;
	AUTO_FREE char *shorter = name_shortened(function);
	return text_columns(shorter);
}

/* The end of a name says the most, unless that is a list of parameters. */
int print_function(const struct report *report, const char *function, int limit)
{
	AUTO_FREE char *shorter = NULL;
	if (text_columns(function) > MIN(limit, LONG_NAME))
		function = shorter = name_shortened(function);
	return terminal_print(&report->terminal, function, STYLE_PLAIN, limit,
			      strchr(function, '(') ? CUT_END : CUT_START);
}

char *row_source(const struct report *report, const struct row *row)
{
	const char *line = row->line ? sources_line(report->sources, row->file, row->line) : NULL;
	char *text = xstrdup(line ?: ""), *out = text;
	for (const char *at = text; *at; at++) {
		bool is_space = strchr(" \t\r\f", *at);
		if (!is_space || (out > text && out[-1] != ' '))
			*out++ = is_space ? ' ' : *at;
	}
	out[out > text && out[-1] == ' ' ? -1 : 0] = '\0';
	return text;
}

/* One row's text after its numbers. */
struct cells {
	char *name, *position, *source, *remark;
	bool is_worth_a_line; /* The source and remark, if they must go below the rest. */
};

static char *describe_chain(const struct row *row, bool names_callee)
{
	AUTO_FREE char *into = row->into && names_callee ? name_shortened(row->into) : NULL;
	if (into && is_address_name(into) && strchr(into, '+')) /* Its module says more. */
		*strrchr(into, '+') = '\0';
	AUTO_FREE char *via = row->via ? name_shortened(row->via) : NULL;
	char more[32] = "";
	if (via && row->folded > 1)
		snprintf(more, sizeof more, " and %" PRIu32 " more", row->folded - 1);
	if (!into && !via)
		return xstrdup("");
	return xasprintf("(%s%s%s%s%s%s)", into ? "in " : "", into ?: "", into && via ? "; " : "",
			 via ? "via " : "", via ?: "", more);
}

static struct cells cells_of(const struct report *report, enum grouping grouping,
			     const struct row *row)
{
	const char *name = row->function;
	char *position = NULL, *source = NULL;
	switch (grouping) {
	case GROUP_BY_LINE:
		source = row_source(report, row);
		/* fall through */
	case GROUP_BY_FUNCTION:
		position = row_position(row);
		break;
	case GROUP_BY_ADDRESS:
		position = row_position(
			&(struct row){ .file = "", .name = row->name, .offset = row->offset });
		source = row->line ? row_position(row) : NULL;
		break;
	case GROUP_BY_CLASS:
		name = *row->name ? row->name : "(no class)";
		break;
	case GROUP_BY_FILE:
		name = row->file;
		break;
	case GROUP_BY_LABEL:
		name = *row->name ? row->name : "(none)";
		break;
	default:
		name = row->name;
		position = row->id ? xasprintf("%" PRId64, row->id) : NULL;
	}
	bool has_source = source && *source;
	return (struct cells){ xstrdup(*name ? name : "(unknown)"), position ?: xstrdup(""),
			       source ?: xstrdup(""),
			       describe_chain(row, !has_source || report->metric.has_calls),
			       has_source || row->into };
}

struct layout {
	struct number_columns numbers;
	int name, position, source; /* Columns. */
	bool wraps;		    /* The source has a line of its own. */
	bool has_commands;
};

static struct layout lay_out(const struct report *report, const struct cells *heading,
			     const struct cells *cells, size_t count)
{
	struct layout layout = { number_columns_fit(report, NAMES_ROOM),
				 text_columns(heading->name),
				 text_columns(heading->position),
				 0,
				 false,
				 false };
	int longest_source = 0;
	for (size_t i = 0; i < count; i++) {
		layout.name = MAX(layout.name, function_columns(cells[i].name));
		layout.position = MAX(layout.position, text_columns(cells[i].position));
		longest_source = MAX(longest_source,
				     text_columns(cells[i].source) + text_columns(cells[i].remark));
	}
	int room = report->terminal.width - layout.numbers.width - (layout.position ? GAP : 0);
	if (layout.position)
		layout.name = MIN(layout.name, NAME_COLUMN);
	layout.position = MIN(layout.position, MAX(room - layout.name, (room + 1) / 2));
	layout.name = MIN(layout.name, room - layout.position);
	layout.source = room - layout.name - layout.position - GAP;
	layout.wraps = layout.source < MIN(longest_source, LEAST_SOURCE);
	if (layout.wraps)
		layout.source = report->terminal.width - SOURCE_INDENT;
	return layout;
}

static void print_tail(const struct terminal *terminal, const struct cells *cells, int room)
{
	int used = terminal_print(terminal, cells->source, STYLE_PLAIN, MIN(room, LONGEST_SOURCE),
				  CUT_END);
	if (!*cells->remark || (used && used + GAP + text_columns(cells->remark) > room))
		return;
	terminal_pad(terminal, used ? GAP : 0);
	terminal_print(terminal, cells->remark, STYLE_DIM, room, CUT_END);
}

static void print_cells(const struct report *report, const struct layout *layout,
			const struct cells *cells)
{
	const struct terminal *terminal = &report->terminal;
	int limit = terminal->width == UNLIMITED ? UNLIMITED : layout->name;
	int used = layout->has_commands
			   ? terminal_print(terminal, cells->name, STYLE_PLAIN,
					    terminal->width - layout->numbers.width, CUT_END)
			   : print_function(report, cells->name, limit);
	int owed = MAX(layout->name - used, 0) + GAP;
	if (*cells->position) {
		terminal_pad(terminal, owed);
		owed = -terminal_print(terminal, cells->position, STYLE_POSITION, layout->position,
				       CUT_START);
	}
	if (layout->wraps ? cells->is_worth_a_line : *cells->source || *cells->remark) {
		if (layout->wraps)
			fputc('\n', terminal->out);
		terminal_pad(terminal,
			     layout->wraps ? SOURCE_INDENT : owed + layout->position + GAP);
		print_tail(terminal, cells, layout->source);
	}
	fputc('\n', terminal->out);
}

static void print_heading(const struct report *report, const struct layout *layout,
			  const struct cells *heading)
{
	const struct terminal *terminal = &report->terminal;
	numbers_print_heading(report, &layout->numbers);
	int used = terminal_print(terminal, heading->name, STYLE_DIM, layout->name, CUT_END);
	if (*heading->position) {
		terminal_pad(terminal, layout->name - used + GAP);
		terminal_print(terminal, heading->position, STYLE_DIM, layout->position, CUT_END);
	}
	fputc('\n', terminal->out);
}

static void shorten_commands(const struct report *report, struct cells *cells, size_t count)
{
	AUTO_FREE char **names = xcalloc(count, sizeof *names);
	for (size_t i = 0; i < count; i++)
		names[i] = cells[i].name;
	commands_shorten(&report->terminal, names, count,
			 report->terminal.width - number_columns_fit(report, NAMES_ROOM).width);
	for (size_t i = 0; i < count; i++)
		cells[i].name = names[i];
}

/* `notes` may be NULL, or else has some lines for each of the first rows. */
static size_t print_table(const struct report *report, const struct row_list *list, int max_lines,
			  const struct waiter_notes *notes)
{
	static const struct cells headings[] = {
		[GROUP_BY_LINE] = { .name = "function", .position = "source" },
		[GROUP_BY_FUNCTION] = { .name = "function", .position = "source" },
		[GROUP_BY_CLASS] = { .name = "class", .position = "" },
		[GROUP_BY_FILE] = { .name = "file", .position = "" },
		[GROUP_BY_MODULE] = { .name = "module", .position = "" },
		[GROUP_BY_ADDRESS] = { .name = "function", .position = "address" },
		[GROUP_BY_THREAD] = { .name = "thread", .position = "tid" },
		[GROUP_BY_PROCESS] = { .name = "process", .position = "pid" },
		[GROUP_BY_PROGRAM] = { .name = "program", .position = "" },
		[GROUP_BY_COMMAND] = { .name = "command", .position = "" },
		[GROUP_BY_STATE] = { .name = "state", .position = "" },
	};
	enum grouping grouping = list->grouping;
	const struct row *rows = list->rows;
	size_t count = list->count;
	AUTO_FREE char *kind = xstrdup(list->kind ?: "");
	struct cells heading =
		list->kind ? (struct cells){ .name = kind, .position = "" } : headings[grouping];
	AUTO_FREE struct cells *cells = xcalloc(count, sizeof *cells);
	for (size_t i = 0; i < count; i++)
		cells[i] = cells_of(report, grouping, &rows[i]);
	struct layout layout = lay_out(report, &heading, cells, count);
	size_t shown = max_lines == UNLIMITED ? count : 0;
	for (int lines = 0; shown < count && (shown < LEAST_ROWS || lines < max_lines); shown++)
		lines += 1 + (layout.wraps && cells[shown].is_worth_a_line) +
			 (int)waiter_notes_count(notes, shown);
	if (shown < count)
		layout = lay_out(report, &heading, cells, shown);
	layout.has_commands = grouping == GROUP_BY_COMMAND;
	if (layout.has_commands)
		shorten_commands(report, cells, shown);

	print_heading(report, &layout, &heading);
	for (size_t i = 0; i < count; i++) {
		if (i < shown) {
			numbers_print(report, &layout.numbers, &rows[i]);
			print_cells(report, &layout, &cells[i]);
			waiter_notes_print(notes, i, &report->terminal);
		}
		free(cells[i].name);
		free(cells[i].position);
		free(cells[i].source);
		free(cells[i].remark);
	}
	return shown;
}

size_t rows_print(const struct report *report, const struct row_list *list, int max_lines)
{
	return print_table(report, list, max_lines, NULL);
}

size_t rows_print_with_waiters(const struct report *report, const struct row_list *list,
			       int max_lines)
{
	AUTO(waiter_notes_free)
	struct waiter_notes notes = waiter_notes_create(report, list->rows, list->count);
	return print_table(report, list, max_lines, &notes);
}

void rows_print_source_notes(const struct report *report, const struct row *rows, size_t count)
{
	AUTO_FREE uint8_t *owners = frame_owners(report->profile);
	AUTO(key_set_free) struct key_set files = { 0 };
	bool told_of_missing = false;
	for (size_t i = 0; i < count; i++) {
		if (!rows[i].line || !*rows[i].file ||
		    !key_set_add(&files, &rows[i].file, sizeof rows[i].file).is_new)
			continue;
		enum source_state state = sources_find(report->sources, rows[i].file)->state;
		if (state != SOURCE_MISSING && source_state_warning(state)) {
			terminal_note(&report->terminal, "Warning:", "%s %s", rows[i].file,
				      source_state_warning(state));
		} else if (state == SOURCE_MISSING && !told_of_missing &&
			   owners[rows[i].location] == OWNER_USER) {
			terminal_note(&report->terminal, "Hint:",
				      "%s was not found; --source-dir DIR says where to look",
				      rows[i].file);
			told_of_missing = true;
		}
	}
}
