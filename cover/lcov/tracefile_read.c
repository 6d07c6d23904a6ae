#include "common/cleanup.h"
#include "common/memory.h"
#include "common/text.h"
#include "cover/lcov/lcov_functions.h"
#include "cover/lcov/tracefile.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <sys/stat.h>

struct extent {
	uint64_t line, last_line; /* Either is 0 if unknown. */
	bool has_line;		  /* It may be 0, which no FN record can say. */
};

struct reader {
	struct counts *counts;
	struct counts_file *file;	  /* NULL between records. */
	struct counts_function *function; /* Of the last FN. */
	size_t function_count;
	ARRAY(struct extent) of_fn, of_fnl; /* From TN; and by the index that FNA gives. */
};

static void reader_free(struct reader *reader)
{
	free(reader->of_fn.items);
	free(reader->of_fnl.items);
}

/* Also steps over the comma after it. */
static bool take_number(char **text, uint64_t limit, uint64_t *number)
{
	if (!isdigit((unsigned char)**text))
		return false;
	char *end;
	errno = 0;
	*number = strtoull(*text, &end, 10);
	if (errno || *number > limit || (*end && *end != ','))
		return false;
	*text = end + (*end == ',');
	return true;
}

static bool read_line_hits(struct reader *reader, char *fields)
{
	uint64_t number, hits;
	if (!take_number(&fields, UINT_MAX, &number) || !take_number(&fields, UINT64_MAX, &hits))
		return false;
	counts_summarise(&counts_line(reader->file, number)->hits, hits, COUNTS_SUM);
	return true;
}

static bool read_last_line(struct reader *reader, char *fields)
{
	uint64_t number;
	if (!reader->function || !take_number(&fields, UINT_MAX, &number))
		return false;
	reader->function->last_line = MAX(reader->function->last_line, number);
	return true;
}

/* Another tool's text after the comma is passed over. */
static void read_test_name(struct reader *reader, char *fields)
{
	reader->of_fn.count = reader->function_count = 0;
	for (char *next = strchrnul(fields, ',');
	     *next == ',' && isdigit((unsigned char)next[1]);) {
		struct extent extent = { .last_line = strtoul(next + 1, &next, 10) };
		if (*next == '-')
			extent = (struct extent){ extent.last_line, strtoul(next + 1, &next, 10),
						  true };
		ARRAY_PUSH(reader->of_fn, extent);
	}
}

static struct counts_function *add_function(struct reader *reader, const char *name,
					    struct extent extent)
{
	AUTO_FREE char *written = lcov_function_name(name);
	struct counts_function *function = counts_function(reader->file, written, extent.line);
	function->line = function->line ?: extent.line; /* Its FNDA came first. */
	function->last_line = MAX(function->last_line, extent.last_line);
	return function;
}

static bool read_function(struct reader *reader, char *fields)
{
	struct extent extent = { 0 };
	uint64_t number;
	if (reader->function_count < reader->of_fn.count)
		extent = reader->of_fn.items[reader->function_count++];
	if (!take_number(&fields, UINT_MAX, &number))
		return false;
	extent.line = extent.has_line ? extent.line : number;
	if (take_number(&fields, UINT_MAX, &number)) /* lcov 2.0 writes one. */
		extent.last_line = number;
	if (!*fields)
		return false;
	reader->function = add_function(reader, fields, extent);
	return true;
}

static bool count_function(struct reader *reader, char *fields, struct extent extent)
{
	uint64_t hits;
	if (!take_number(&fields, UINT64_MAX, &hits) || !*fields)
		return false;
	counts_summarise(&add_function(reader, fields, extent)->hits, hits, COUNTS_SUM);
	return true;
}

static bool read_function_hits(struct reader *reader, char *fields)
{
	return count_function(reader, fields, (struct extent){ 0 });
}

static bool read_function_location(struct reader *reader, char *fields)
{
	enum { MAX_INDEX = 1 << 20 };
	uint64_t index;
	struct extent extent = { 0 };
	if (!take_number(&fields, MAX_INDEX, &index) ||
	    !take_number(&fields, UINT_MAX, &extent.line) ||
	    (*fields && !take_number(&fields, UINT_MAX, &extent.last_line)))
		return false;
	while (reader->of_fnl.count <= index)
		ARRAY_PUSH(reader->of_fnl, (struct extent){ 0 });
	reader->of_fnl.items[index] = extent;
	return true;
}

static bool read_function_alias(struct reader *reader, char *fields)
{
	uint64_t index;
	return take_number(&fields, UINT_MAX, &index) && index < reader->of_fnl.count &&
	       count_function(reader, fields, reader->of_fnl.items[index]);
}

static bool read_branch(struct reader *reader, char *fields)
{
	char *taken = strrchr(fields, ',');
	if (!taken)
		return false;
	*taken++ = '\0';
	uint64_t hits = 0;
	bool was_reached = strcmp(taken, "-") != 0;
	if (was_reached && !take_number(&taken, UINT64_MAX, &hits))
		return false;
	struct counts_branch *branch = counts_branch(&reader->file->branches, fields);
	branch->was_reached |= was_reached;
	counts_summarise(&branch->hits, hits, COUNTS_SUM);
	return true;
}

static bool read_condition(struct reader *reader, char *fields)
{
	char *rest = fields;
	for (int field = 0; field < TRACEFILE_FIELDS_BEFORE_HITS; field++) {
		rest = strchrnul(rest, ',');
		rest += *rest == ',';
	}
	int length = (int)(rest - fields);
	uint64_t hits;
	if (!take_number(&rest, UINT64_MAX, &hits) || !*rest)
		return false;
	AUTO_FREE char *location = xasprintf("%.*s%s", length, fields, rest);
	counts_summarise(&counts_branch(&reader->file->conditions, location)->hits, hits,
			 COUNTS_SUM);
	return true;
}

static bool read_end(struct reader *reader, char *fields)
{
	reader_free(reader);
	*reader = (struct reader){ .counts = reader->counts };
	return !*fields;
}

/* Totals are worked out anew. */
static bool read_total(struct reader *reader, char *fields)
{
	(void)reader;
	uint64_t total;
	return take_number(&fields, UINT64_MAX, &total);
}

static const struct record {
	const char *prefix, *form;
	bool (*read)(struct reader *reader, char *fields);
} records[] = {
	{ "DA:", "LINE,HITS", read_line_hits },
	{ "FN:", "LINE,NAME", read_function },
	{ "FNDA:", "HITS,NAME", read_function_hits },
	{ "FNL:", "INDEX,LINE", read_function_location },
	{ "FNA:", "INDEX,HITS,NAME after the FNL record of that index", read_function_alias },
	{ "#last-line:", "LINE after an FN record", read_last_line }, /* In version 1. */
	{ "MCDC:", "LINE,GROUP,SENSE,HITS,INDEX,EXPRESSION", read_condition },
	{ "BRDA:", "LINE,BLOCK,BRANCH,HITS", read_branch },
	{ "end_of_record", "", read_end },
	{ "LF:", "COUNT", read_total },
	{ "LH:", "COUNT", read_total },
	{ "FNF:", "COUNT", read_total },
	{ "FNH:", "COUNT", read_total },
	{ "BRF:", "COUNT", read_total },
	{ "BRH:", "COUNT", read_total },
	{ "MCF:", "COUNT", read_total },
	{ "MCH:", "COUNT", read_total },
};

static bool read_record(struct reader *reader, char *text, struct error *err)
{
	for (const struct record *record = records; record < records + COUNT_OF(records);
	     record++) {
		if (!text_starts_with(text, record->prefix))
			continue;
		if (!reader->file)
			return error_set(err, "no SF record names the source file");
		return record->read(reader, text + strlen(record->prefix)) ||
		       error_set(err, "expected %s%s", record->prefix, record->form);
	}
	if (text_starts_with(text, "SF:")) {
		if (reader->file || !text[strlen("SF:")])
			return error_set(err, "expected %s",
					 reader->file ? "end_of_record" : "SF:PATH");
		reader->file = counts_file(reader->counts, text + strlen("SF:"));
		return true;
	}
	if (text_starts_with(text, "TN:")) {
		read_test_name(reader, text);
		return true;
	}
	return !*text || *text == '#' || text_starts_with(text, "VER:") ||
	       error_set(err, "not a record of an lcov tracefile");
}

bool tracefile_parse(FILE *in, const char *name, struct counts *counts, struct error *err)
{
	AUTO(reader_free) struct reader reader = { .counts = counts };
	AUTO_FREE char *text = NULL;
	size_t capacity = 0, number = 0;
	for (ssize_t length; (length = getline(&text, &capacity, in)) >= 0;) {
		number++;
		if (strlen(text) != (size_t)length)
			return error_set(err, "%s:%zu: not an lcov tracefile", name, number);
		text[strcspn(text, "\r\n")] = '\0';
		if (!read_record(&reader, text, err))
			return error_prefix(err, "%s:%zu", name, number);
	}
	if (ferror(in))
		return error_from_errno(err, errno, "cannot read %s", name);
	return !reader.file ||
	       error_set(err, "%s:%zu: cut short before end_of_record", name, number);
}

bool tracefile_read(const char *path, struct counts *counts, struct error *err)
{
	FILE *in = fopen(path, "re");
	if (!in)
		return error_from_errno(err, errno, "cannot read %s", path);
	bool is_read = tracefile_parse(in, path, counts, err);
	fclose(in);
	return is_read;
}

bool tracefile_read_if_there(const char *path, struct counts *counts, struct error *err)
{
	struct stat status;
	bool is_there = stat(path, &status) == 0 ? S_ISREG(status.st_mode) : errno != ENOENT;
	return !is_there || tracefile_read(path, counts, err);
}
