/* formats/input/lines.h: the lines of a text file, however it was saved. */
#pragma once
#include "formats/input/gzip.h"

#define BLANKS " \t"
#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"

struct line {
	char *text;    /* Not blank, and without trailing blanks. The visitor may change it. */
	bool is_ended; /* False for a last line without a line break, which may have been cut. */
};

/* Returning false, with `err` set, ends the walk; the line's number is put before the message. */
typedef bool line_visitor(void *context, struct line *line, struct error *err);

/* Lines end in LF, CRLF or CR. Blank lines and byte order marks are skipped. */
MUST_CHECK bool lines_visit_rest(struct gzip_reader *reader, line_visitor *visit, void *context,
				 struct error *err);
/* `content` may be gzipped. */
MUST_CHECK bool lines_visit(struct bytes content, line_visitor *visit, void *context,
			    struct error *err);

/* A copy of the first line that is no comment, for the caller to free; NULL if there is none. */
MUST_CHECK bool lines_first(struct bytes content, char **text, struct error *err);

/* `# text`, `#` or `####`. A word that merely starts with # may be a name. */
bool is_comment(const char *text);
/* Skips leading blanks, and cuts off trailing ones. */
char *trimmed(char *text);
/* The error for a line that fits no rule. `expected` completes "is not ...". */
bool bad_line(const struct line *line, const char *expected, struct error *err);
