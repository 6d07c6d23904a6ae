#include "formats/input/lines.h"

#include "common/cleanup.h"
#include "common/memory.h"
#include "formats/profile/limits.h"

#include <string.h>

enum { QUOTED_LENGTH = 60 };

struct line_reader {
	struct gzip_reader *source;
	size_t number; /* Of the line that comes next. */
	bool follows_return;
	char *text;
	size_t capacity;
};

static bool is_break(uint8_t byte)
{
	return byte == '\n' || byte == '\r';
}

static bool is_blank(uint8_t byte)
{
	return byte == ' ' || byte == '\t';
}

static bool skip_breaks(struct line_reader *reader, struct error *err)
{
	struct bytes view;
	size_t at;
	do {
		if (!gzip_peek(reader->source, 1, &view, err))
			return false;
		for (at = 0; at < view.size && is_break(view.data[at]); at++) {
			reader->number += !(reader->follows_return && view.data[at] == '\n');
			reader->follows_return = view.data[at] == '\r';
		}
		gzip_consume(reader->source, at);
	} while (at && at == view.size && reader->number <= LIMIT_LINES);
	reader->follows_return = false;
	return reader->number <= LIMIT_LINES ||
	       error_set(err, "more than the limit of %d lines", LIMIT_LINES);
}

/* Leaves `view` at the line's start; it is longer than *length if a break follows. */
static bool measure_line(struct line_reader *reader, struct bytes *view, size_t *length,
			 struct error *err)
{
	for (size_t at = 0;;) {
		if (!gzip_peek(reader->source, at + 1, view, err))
			return false;
		size_t start = at;
		while (at < view->size && view->data[at] && !is_break(view->data[at]))
			at++;
		if (at > LIMIT_ENTRY_MIB * MIB)
			return error_set(err, "line %zu is longer than the limit of %d MiB",
					 reader->number, LIMIT_ENTRY_MIB);
		if (at < view->size && !view->data[at])
			return error_set(err, "damaged: line %zu holds a NUL byte", reader->number);
		*length = at;
		if (at < view->size || at == start)
			return true;
	}
}

/* Leaves line->text NULL at the end. */
static bool next_line(struct line_reader *reader, struct line *line, struct error *err)
{
	static const char mark[] = "\xef\xbb\xbf";
	for (line->text = NULL; !line->text;) {
		struct bytes view;
		size_t length = 0;
		if (!skip_breaks(reader, err) || !measure_line(reader, &view, &length, err))
			return false;
		if (length == 0)
			break;
		gzip_consume(reader->source, length);
		line->is_ended = length < view.size;
		/* Files that were joined have a mark on a later line too. */
		size_t start = length >= strlen(mark) && !memcmp(view.data, mark, strlen(mark))
				       ? strlen(mark)
				       : 0;
		while (length > start && is_blank(view.data[length - 1]))
			length--;
		if (length == start)
			continue;
		line->text = reader->text =
			array_make_room(reader->text, &reader->capacity, length + 1, 1);
		*(char *)mempcpy(line->text, view.data + start, length - start) = '\0';
	}
	return true;
}

static void line_reader_free(struct line_reader *reader)
{
	free(reader->text);
}

bool lines_visit_rest(struct gzip_reader *source, line_visitor *visit, void *context,
		      struct error *err)
{
	AUTO(line_reader_free) struct line_reader reader = { .source = source, .number = 1 };
	for (struct line line; next_line(&reader, &line, err);) {
		if (!line.text)
			return true;
		if (!visit(context, &line, err))
			return error_prefix(err, "line %zu", reader.number);
	}
	return false;
}

bool lines_visit(struct bytes content, line_visitor *visit, void *context, struct error *err)
{
	AUTO(gzip_reader_release) struct gzip_reader *source = gzip_reader_create(content);
	return lines_visit_rest(source, visit, context, err);
}

bool lines_first(struct bytes content, char **text, struct error *err)
{
	AUTO(gzip_reader_release) struct gzip_reader *source = gzip_reader_create(content);
	AUTO(line_reader_free) struct line_reader reader = { .source = source, .number = 1 };
	for (struct line line; next_line(&reader, &line, err);) {
		if (!line.text || !is_comment(line.text)) {
			*text = line.text ? TAKE(reader.text) : NULL;
			return true;
		}
	}
	return false;
}

bool is_comment(const char *text)
{
	text += strspn(text, BLANKS);
	return text[0] == '#' && (!text[1] || strchr(BLANKS "#=-!", text[1]));
}

char *trimmed(char *text)
{
	text += strspn(text, BLANKS);
	for (char *end = text + strlen(text); end > text && is_blank(end[-1]);)
		*--end = '\0';
	return text;
}

bool bad_line(const struct line *line, const char *expected, struct error *err)
{
	const char *text = line->text + strspn(line->text, BLANKS);
	return error_set(err, "%s'%.*s%s' is not %s",
			 line->is_ended ? "" : "the file is cut short: ", QUOTED_LENGTH, text,
			 strlen(text) > QUOTED_LENGTH ? "..." : "", expected);
}
