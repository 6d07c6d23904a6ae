#include "report/text/cover_summary.h"

#include "common/cleanup.h"
#include "common/text.h"
#include "cover/lcov/lcov_functions.h"
#include "report/terminal/terminal.h"

enum { MAX_RANGES = 8 }; /* Of lines, in a function's row. */

struct share {
	size_t ran, all;
};

struct function_row {
	const struct counts_function *function;
	unsigned last_line;
	ARRAY(const struct counts_line *) lines;
};

static void add_to(struct share *share, uint64_t hits)
{
	share->ran += hits > 0;
	share->all++;
}

/* Rounded down, so that 100% means all. */
static void print_share(FILE *out, struct share share)
{
	AUTO_FREE char *counts = xasprintf("%zu/%zu", share.ran, share.all);
	size_t permille = share.all ? share.ran * 1000 / share.all : 0;
	if (share.all)
		fprintf(out, "%4zu.%zu%% %13s", permille / 10, permille % 10, counts);
	else
		fprintf(out, "%21s", "-");
}

static const char *from_here(const char *path)
{
	AUTO_FREE char *here = getcwd(NULL, 0);
	return here && text_starts_with(path, here) && path[strlen(here)] == '/'
		       ? path + strlen(here) + 1
		       : path;
}

/* A line belongs to the functions that start last among those that span it: a lambda rather than
 * its host, and all instances of a template. */
static void assign_line(struct function_row *rows, size_t started, const struct counts_line *line)
{
	unsigned owners_start = 0;
	for (size_t i = started; i-- > 0 && rows[i].function->line >= owners_start;) {
		if (line->number <= rows[i].last_line) {
			owners_start = rows[i].function->line;
			ARRAY_PUSH(rows[i].lines, line);
		}
	}
}

static struct function_row *rows_of(const struct counts_file *file)
{
	struct function_row *rows = xcalloc(HASH_COUNT(file->functions) + 1, sizeof *rows);
	size_t count = 0, started = 0;
	COUNTS_FOREACH(function, file->functions)
		rows[count++] = (struct function_row){ .function = function,
						       .last_line = function->last_line ?: ~0U };
	COUNTS_FOREACH(line, file->lines) {
		while (started < count && rows[started].function->line <= line->number)
			started++;
		assign_line(rows, started, line);
	}
	return rows;
}

static void print_missed_lines(FILE *out, const struct function_row *row)
{
	const struct counts_line *const *lines = row->lines.items;
	for (size_t first = 0, ranges = 0; first < row->lines.count; first++) {
		if (lines[first]->hits)
			continue;
		if (ranges == MAX_RANGES) {
			fputs(", ...", out);
			return;
		}
		size_t last = first;
		while (last + 1 < row->lines.count && !lines[last + 1]->hits)
			last++;
		fprintf(out, "%s%u", ranges++ ? ", " : "  never ran: ", lines[first]->number);
		if (last > first)
			fprintf(out, "-%u", lines[last]->number);
		first = last;
	}
}

static void print_function(const struct terminal *terminal, const struct function_row *row,
			   bool shows_all)
{
	struct share lines = { 0 };
	bool was_called = row->function->hits;
	ARRAY_FOREACH(line, row->lines)
		add_to(&lines, was_called && (*line)->hits);
	if (was_called && lines.ran == lines.all && !shows_all)
		return;
	AUTO_FREE char *name = lcov_function_signature(row->function->name);
	print_share(terminal->out, lines);
	fprintf(terminal->out, "%s%14s%s    ",
		terminal_style(terminal, was_called ? STYLE_PLAIN : STYLE_WARNING),
		was_called ? "" : "never called", terminal_style(terminal, STYLE_PLAIN));
	terminal_print(terminal, name, STYLE_PLAIN, UNLIMITED, CUT_END);
	if (was_called)
		print_missed_lines(terminal->out, row);
	else
		fprintf(terminal->out, "  line %u", row->function->line);
	fputc('\n', terminal->out);
}

static void print_totals(const struct terminal *terminal, struct share lines,
			 struct share functions, const char *name)
{
	AUTO_FREE char *counts = xasprintf("%zu/%zu", functions.ran, functions.all);
	print_share(terminal->out, lines);
	fprintf(terminal->out, "%14s  ", counts);
	terminal_print(terminal, name, STYLE_BOLD, UNLIMITED, CUT_END);
	fputc('\n', terminal->out);
}

void cover_summary_print(FILE *out, struct counts *counts, bool shows_all)
{
	struct terminal terminal = terminal_of(out);
	struct share all_lines = { 0 }, all_functions = { 0 };
	counts_sort(counts);
	fprintf(out, "%21s%14s  %s\n", "Lines run", "Called", "File, function");
	COUNTS_FOREACH(file, counts->files) {
		struct share lines = { 0 }, functions = { 0 };
		COUNTS_FOREACH(line, file->lines) {
			add_to(&lines, line->hits);
			add_to(&all_lines, line->hits);
		}
		COUNTS_FOREACH(function, file->functions) {
			add_to(&functions, function->hits);
			add_to(&all_functions, function->hits);
		}
		print_totals(&terminal, lines, functions, from_here(file->path));
		AUTO_FREE struct function_row *rows = rows_of(file);
		for (size_t i = 0; i < functions.all; i++) {
			print_function(&terminal, &rows[i], shows_all);
			free(rows[i].lines.items);
		}
	}
	print_totals(&terminal, all_lines, all_functions, "Total");
}
