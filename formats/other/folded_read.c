#include "common/cleanup.h"
#include "common/key_set.h"
#include "formats/input/builder.h"
#include "formats/input/lines.h"
#include "formats/other/folded.h"

#include <math.h>
#include <string.h>

enum { MILLION = 1000000 }; /* Counts with fractions are kept in millionths. */

struct reader {
	struct builder builder;
	struct key_set names; /* Each name's number is that of its location. */
	ARRAY(char *) frames; /* Of the line in hand, root first. */
	size_t lines_with_two_counts;
	bool has_fractions;
	char decimal_mark; /* A point or comma that cannot have separated thousands; or 0. */
};

static void reader_free(struct reader *reader)
{
	builder_free(&reader->builder);
	key_set_free(&reader->names);
	free(reader->frames.items);
}

/* The word that ends at `end`. */
static const char *word_before(const char *text, const char *end)
{
	while (end > text && end[-1] != ' ' && end[-1] != '\t')
		end--;
	return end;
}

static bool resembles_number(const char *word)
{
	return strpbrk(word, DIGITS) && !word[strspn(word, DIGITS "+-.,eE")];
}

bool folded_recognises(const char *first_line)
{
	const char *count = word_before(first_line, first_line + strlen(first_line));
	return count > first_line && resembles_number(count);
}

/* As in 1.234 or 12,345. */
static bool may_have_thousands(const char *word)
{
	size_t whole = strspn(word, DIGITS);
	return *word != '0' && whole >= 1 && whole <= 3 && word[whole] &&
	       strchr(".,", word[whole]) && strspn(word + whole + 1, DIGITS) == 3 &&
	       !word[whole + 4];
}

/* With a decimal point or comma. A long double holds every 64-bit integer. */
static bool parse_number(const char *word, long double *number, struct error *err)
{
	AUTO_FREE char *copy = strchr(word, ',') ? xstrdup(word) : NULL;
	if (copy)
		*strchr(copy, ',') = '.';
	char *end;
	*number = strtold(copy ?: word, &end);
	if (*end)
		return error_set(err, "the count %.40s is not a plain number", word);
	return *number >= 0 || error_set(err, "the count %.40s is negative", word);
}

static bool parse_count(const struct reader *reader, const char *word, int64_t *count,
			struct error *err)
{
	long double number;
	if (!parse_number(word, &number, err))
		return false;
	if (may_have_thousands(word) && *strpbrk(word, ".,") != reader->decimal_mark)
		return error_set(err,
				 "the count %.40s may be a fraction or have a thousands separator; "
				 "write it without one, or with a fourth decimal",
				 word);
	number = roundl(reader->has_fractions ? number * MILLION : number);
	if (number > INT64_MAX)
		return error_set(err, "the count %.40s is more than 64 bits hold", word);
	*count = (int64_t)number;
	return true;
}

static bool add_frame(struct reader *reader, const char *name, struct error *err)
{
	struct profile *profile = reader->builder.profile;
	name = profile_string(profile, name);
	struct key key = key_set_add(&reader->names, &name, sizeof name);
	if (key.is_new) {
		uint32_t function =
			profile_add_function(profile, &(struct function){ .name = name });
		profile_add_location(profile, &(struct location){ .mapping = PROFILE_NO_MAPPING,
								  .function = function });
	}
	return builder_add_frame(&reader->builder, key.number, err);
}

/* Where the frame that starts here ends. Rust's arrays, as `[u8; 32]`, hold a semicolon too. */
static char *frame_end(char *frame)
{
	int open_brackets = 0;
	for (char *at = frame;; at++) {
		at += strcspn(at, ";[]");
		open_brackets += (*at == '[') - (*at == ']');
		if (!*at || (*at == ';' && !(open_brackets > 0 && at[1] == ' ' &&
					     at[1 + strcspn(at + 1, ";]")] == ']')))
			return at;
	}
}

static void split_stack(struct reader *reader, char *text)
{
	reader->frames.count = 0;
	while (text) {
		char *end = frame_end(text), *next = *end ? end + 1 : NULL;
		*end = '\0';
		if (*(text = trimmed(text)))
			ARRAY_PUSH(reader->frames, text);
		text = next;
	}
}

static bool read_stack(struct reader *reader, char *text, struct error *err)
{
	split_stack(reader, text);
	for (size_t i = reader->frames.count; i-- > 0;)
		if (!add_frame(reader, reader->frames.items[i], err))
			return false;
	return true;
}

static bool read_line(void *context, struct line *line, struct error *err)
{
	struct reader *reader = context;
	if (is_comment(line->text))
		return true;
	if (!folded_recognises(line->text))
		return bad_line(line, "a stack and a count, such as 'main;work 12'", err);
	size_t count_at = word_before(line->text, line->text + strlen(line->text)) - line->text;
	int64_t count;
	if (!parse_count(reader, line->text + count_at, &count, err))
		return false;
	line->text[count_at] = '\0';
	char *stack = trimmed(line->text);
	reader->lines_with_two_counts += folded_recognises(stack);
	return read_stack(reader, stack, err) && builder_add_sample(&reader->builder, &count, err);
}

static bool prescan_line(void *context, struct line *line, struct error *err)
{
	struct reader *reader = context;
	if (is_comment(line->text))
		return true;
	const char *count = word_before(line->text, line->text + strlen(line->text));
	long double number;
	struct error unused;
	if (count[strspn(count, DIGITS)] && parse_number(count, &number, &unused)) {
		reader->has_fractions |= number != truncl(number);
		const char *mark = strpbrk(count, ".,");
		if (mark && !may_have_thousands(count))
			reader->decimal_mark = *mark;
	}
	size_t frames = 1;
	for (const char *at = line->text; *at; at++)
		frames += *at == ';';
	return builder_count_sample(&reader->builder, err) &&
	       builder_count_frames(&reader->builder, frames, err);
}

static bool count_distinct(void *context, struct line *line, struct error *err)
{
	struct reader *reader = context;
	char *text = line->text;
	text[word_before(text, text + strlen(text)) - text] = '\0';
	split_stack(reader, text);
	ARRAY_FOREACH(frame, reader->frames)
		if (!builder_count_distinct(&reader->builder, *frame, err))
			return false;
	return true;
}

bool folded_decode(struct bytes content, struct profile **out, struct error *err)
{
	AUTO(reader_free) struct reader reader = { .builder.profile = profile_create() };
	struct builder *builder = &reader.builder;
	if (!lines_visit(content, prescan_line, &reader, err) ||
	    (builder_may_have_too_many_distinct(builder) &&
	     !lines_visit(content, count_distinct, &reader, err)))
		return false;
	profile_add_type(builder->profile, reader.has_fractions ? "millionths" : "samples",
			 "count");
	if (!lines_visit(content, read_line, &reader, err))
		return false;
	if (builder->sample_count > 1 && reader.lines_with_two_counts == builder->sample_count)
		profile_add_comment(builder->profile,
				    "warning=every line ends in two numbers, as in a differential "
				    "file; the first was read as part of the name");
	*out = TAKE(builder->profile);
	return true;
}
