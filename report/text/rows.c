#include "report/text/rows.h"

#include "analysis/select/ownership.h"
#include "common/cleanup.h"
#include "common/key_set.h"
#include "common/text.h"
#include "formats/profile/names.h"
#include "report/text/row_numbers.h"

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
int print_function(const struct scene *scene, const char *function, int limit)
{
	AUTO_FREE char *shorter = NULL;
	if (text_columns(function) > MIN(limit, LONG_NAME))
		function = shorter = name_shortened(function);
	return terminal_print(&scene->terminal, function, STYLE_PLAIN, limit,
			      strchr(function, '(') ? CUT_END : CUT_START);
}

char *row_place(const struct row *row)
{
	const char *file = text_base_name(row->file), *module = text_base_name(row->name);
	if (row->line)
		return xasprintf("%s:%" PRId64, *file ? file : "?", row->line);
	if (!row->offset)
		return xstrdup(*file ? file : module);
	char *place = xasprintf("%s%s0x%" PRIx64, module, *module ? "+" : "", row->offset);
	if (row->function && text_ends_with(row->function, place))
		*place = '\0'; /* The name says it already. */
	return place;
}

char *row_source(const struct scene *scene, const struct row *row)
{
	const char *line = row->line ? sources_line(scene->sources, row->file, row->line) : NULL;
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
	char *name, *place, *source, *remark;
	bool is_worth_a_line; /* The source and remark, if they must go below the rest. */
};

static char *describe_chain(const struct row *row, bool names_callee)
{
	AUTO_FREE char *into = row->into && names_callee ? name_shortened(row->into) : NULL;
	AUTO_FREE char *via = row->via ? name_shortened(row->via) : NULL;
	char more[32] = "";
	if (via && row->folded > 1)
		snprintf(more, sizeof more, " and %" PRIu32 " more", row->folded - 1);
	if (!into && !via)
		return xstrdup("");
	return xasprintf("(%s%s%s%s%s%s)", into ? "in " : "", into ?: "", into && via ? "; " : "",
			 via ? "via " : "", via ?: "", more);
}

static struct cells cells_of(const struct scene *scene, enum grouping grouping,
			     const struct row *row)
{
	const char *name = row->function;
	char *place = NULL, *source = NULL;
	switch (grouping) {
	case GROUP_BY_LINE:
		source = row_source(scene, row);
		/* fall through */
	case GROUP_BY_FUNCTION:
		place = row_place(row);
		break;
	case GROUP_BY_ADDRESS:
		place = row_place(
			&(struct row){ .file = "", .name = row->name, .offset = row->offset });
		source = row->line ? row_place(row) : NULL;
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
		place = row->id ? xasprintf("%" PRId64, row->id) : NULL;
	}
	bool has_source = source && *source;
	return (struct cells){ xstrdup(*name ? name : "(unknown)"), place ?: xstrdup(""),
			       source ?: xstrdup(""),
			       describe_chain(row, !has_source || scene->metric.has_calls),
			       has_source || row->into };
}

struct layout {
	struct number_columns numbers;
	int name, place, source; /* Columns. */
	bool wraps;		 /* The source has a line of its own. */
};

static struct layout lay_out(const struct scene *scene, const struct cells *heading,
			     const struct cells *cells, size_t count)
{
	struct layout layout = { number_columns_fit(scene, NAMES_ROOM), text_columns(heading->name),
				 text_columns(heading->place), 0, false };
	int longest_source = 0;
	for (size_t i = 0; i < count; i++) {
		layout.name = MAX(layout.name, function_columns(cells[i].name));
		layout.place = MAX(layout.place, text_columns(cells[i].place));
		longest_source = MAX(longest_source,
				     text_columns(cells[i].source) + text_columns(cells[i].remark));
	}
	int room = scene->terminal.width - layout.numbers.width - (layout.place ? GAP : 0);
	if (layout.place)
		layout.name = MIN(layout.name, NAME_COLUMN);
	layout.place = MIN(layout.place, MAX(room - layout.name, (room + 1) / 2));
	layout.name = MIN(layout.name, room - layout.place);
	layout.source = room - layout.name - layout.place - GAP;
	layout.wraps = layout.source < MIN(longest_source, LEAST_SOURCE);
	if (layout.wraps)
		layout.source = scene->terminal.width - SOURCE_INDENT;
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

static void print_cells(const struct scene *scene, const struct layout *layout,
			const struct cells *cells)
{
	const struct terminal *terminal = &scene->terminal;
	int limit = terminal->width == UNLIMITED ? UNLIMITED : layout->name;
	int used = print_function(scene, cells->name, limit);
	int owed = MAX(layout->name - used, 0) + GAP;
	if (*cells->place) {
		terminal_pad(terminal, owed);
		owed = -terminal_print(terminal, cells->place, STYLE_PLACE, layout->place,
				       CUT_START);
	}
	if (layout->wraps ? cells->is_worth_a_line : *cells->source || *cells->remark) {
		if (layout->wraps)
			fputc('\n', terminal->out);
		terminal_pad(terminal, layout->wraps ? SOURCE_INDENT : owed + layout->place + GAP);
		print_tail(terminal, cells, layout->source);
	}
	fputc('\n', terminal->out);
}

static void print_heading(const struct scene *scene, const struct layout *layout,
			  const struct cells *heading)
{
	const struct terminal *terminal = &scene->terminal;
	numbers_print_heading(scene, &layout->numbers);
	int used = terminal_print(terminal, heading->name, STYLE_DIM, layout->name, CUT_END);
	if (*heading->place) {
		terminal_pad(terminal, layout->name - used + GAP);
		terminal_print(terminal, heading->place, STYLE_DIM, layout->place, CUT_END);
	}
	fputc('\n', terminal->out);
}

size_t rows_print(const struct scene *scene, const struct row_list *list, int max_lines)
{
	static const struct cells headings[] = {
		[GROUP_BY_LINE] = { .name = "function", .place = "source" },
		[GROUP_BY_FUNCTION] = { .name = "function", .place = "source" },
		[GROUP_BY_CLASS] = { .name = "class", .place = "" },
		[GROUP_BY_FILE] = { .name = "file", .place = "" },
		[GROUP_BY_MODULE] = { .name = "module", .place = "" },
		[GROUP_BY_ADDRESS] = { .name = "function", .place = "address" },
		[GROUP_BY_THREAD] = { .name = "thread", .place = "tid" },
		[GROUP_BY_PROCESS] = { .name = "process", .place = "pid" },
		[GROUP_BY_STATE] = { .name = "state", .place = "" },
	};
	enum grouping grouping = list->grouping;
	const struct row *rows = list->rows;
	size_t count = list->count;
	AUTO_FREE char *kind = xstrdup(list->kind ?: "");
	struct cells heading =
		list->kind ? (struct cells){ .name = kind, .place = "" } : headings[grouping];
	AUTO_FREE struct cells *cells = xcalloc(count, sizeof *cells);
	for (size_t i = 0; i < count; i++)
		cells[i] = cells_of(scene, grouping, &rows[i]);
	struct layout layout = lay_out(scene, &heading, cells, count);
	size_t shown = max_lines == UNLIMITED ? count : 0;
	for (int lines = 0; shown < count && (shown < LEAST_ROWS || lines < max_lines); shown++)
		lines += 1 + (layout.wraps && cells[shown].is_worth_a_line);
	if (shown < count)
		layout = lay_out(scene, &heading, cells, shown);

	print_heading(scene, &layout, &heading);
	for (size_t i = 0; i < count; i++) {
		if (i < shown) {
			numbers_print(scene, &layout.numbers, &rows[i]);
			print_cells(scene, &layout, &cells[i]);
		}
		free(cells[i].name);
		free(cells[i].place);
		free(cells[i].source);
		free(cells[i].remark);
	}
	return shown;
}

void rows_print_source_notes(const struct scene *scene, const struct row *rows, size_t count)
{
	AUTO_FREE uint8_t *owners = frame_owners(scene->profile);
	AUTO(key_set_free) struct key_set files = { 0 };
	bool told_of_missing = false;
	for (size_t i = 0; i < count; i++) {
		if (!rows[i].line || !*rows[i].file ||
		    !key_set_add(&files, &rows[i].file, sizeof rows[i].file).is_new)
			continue;
		enum source_state state = sources_find(scene->sources, rows[i].file)->state;
		if (state != SOURCE_MISSING && source_state_warning(state)) {
			terminal_note(&scene->terminal, "Warning:", "%s %s", rows[i].file,
				      source_state_warning(state));
		} else if (state == SOURCE_MISSING && !told_of_missing &&
			   owners[rows[i].location] == OWNER_USER) {
			terminal_note(&scene->terminal, "Hint:",
				      "%s was not found; --source-dir DIR says where to look",
				      rows[i].file);
			told_of_missing = true;
		}
	}
}
