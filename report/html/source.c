#include "report/html/source.h"

#include "common/cleanup.h"
#include "common/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
	LINES_AROUND = 12,
	LINES_TO_START = 200, /* A function that starts further up is not shown from its start. */
	LINE_BYTES = 400,
};

void html_source_want(struct page_file *file, int64_t line, int64_t start_line)
{
	if (line <= 0 || line > INT32_MAX)
		return;
	struct line_range range = { line - LINES_AROUND, line + LINES_AROUND };
	if (start_line > 0 && line - start_line <= LINES_TO_START)
		range.first = MIN(range.first, start_line - 1);
	ARRAY_PUSH(file->shown, range);
}

static int compare_ranges(const void *left, const void *right)
{
	const struct line_range *a = left, *b = right;
	return (a->first > b->first) - (a->first < b->first);
}

static json_t *line_text(const char *text)
{
	AUTO_FREE char *line = text_without_tabs(text);
	return page_format("%.*s%s", LINE_BYTES, line, strlen(line) > LINE_BYTES ? "..." : "");
}

/* With nothing left in it that has a meaning in a URL. */
static json_t *link_to(const char *path)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-";
	AUTO_FREE char *link = xcalloc(strlen(path) + 1, strlen("%ff"));
	for (char *end = link; *path; path++)
		end += sprintf(end, strchr(plain, *path) ? "%c" : "%%%02X", (uint8_t)*path);
	return json_string(link);
}

static json_t *warning_about(const char *name, enum source_state state)
{
	if (state == SOURCE_MISSING)
		return page_format("%s was not found; --source-dir tells where it is.", name);
	const char *warning = source_state_warning(state);
	return warning ? page_format("%s %s.", name, warning) : json_string("");
}

json_t *html_source(struct page_file *file, struct sources *sources)
{
	static const struct source_file unsought = { .state = SOURCE_UNCHECKED };
	const struct source_file *source =
		file->shown.count ? sources_find(sources, file->path) : &unsought;
	json_t *lines = json_object();
	json_t *moved = source->state == SOURCE_CHANGED ? json_object() : NULL;
	if (file->shown.count)
		qsort(file->shown.items, file->shown.count, sizeof *file->shown.items,
		      compare_ranges);

	int64_t line = 1;
	ARRAY_FOREACH(range, file->shown) {
		for (line = MAX(line, range->first); line <= MIN(range->last, source->line_count);
		     line++) {
			const char *text = sources_line(sources, file->path, line);
			if (!text)
				continue;
			AUTO_FREE char *key = xasprintf("%" PRId64, line);
			json_object_set_new(lines, key, line_text(text));
			if (moved)
				json_object_set_new(
					moved, key,
					json_integer(sources_line_now(sources, file->path, line)));
		}
	}

	/* A file that is missing here may well be there for whoever reads the report. */
	AUTO_FREE char *found = source->path ? realpath(source->path, NULL) : NULL;
	const char *absolute = found ? found : file->path[0] == '/' ? file->path : "";
	const char *name = text_base_name(file->path);
	return json_pack("{so so so so so so*}", "name", page_text(name), "path",
			 page_text(file->path), "link", link_to(absolute), "warning",
			 warning_about(name, source->state), "lines", lines, "moved", moved);
}
