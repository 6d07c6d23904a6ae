#include "common/cleanup.h"
#include "common/key_set.h"
#include "formats/folded.h"
#include "formats/intake.h"
#include "formats/lines.h"

#include <errno.h>
#include <string.h>

struct reader {
	struct intake intake;
	struct key_set names; /* Each name's number is that of its location. */
	size_t lines_with_two_counts;
};

static void reader_free(struct reader *reader)
{
	intake_free(&reader->intake);
	key_set_free(&reader->names);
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

/* A fraction is refused rather than rounded: 1.234 may also mean 1234. */
static bool parse_count(const char *word, int64_t *count, struct error *err)
{
	char *end;
	errno = 0;
	*count = strtoll(word, &end, 10);
	if (errno)
		return error_set(err, "the count %.40s is more than 64 bits hold", word);
	if (*count < 0)
		return error_set(err, "the count %.40s is negative", word);
	return (end > word && (!*end || !strcmp(end, ".0") || !strcmp(end, ".00"))) ||
	       error_set(err,
			 "the count %.40s is not a whole number; write it in digits alone, "
			 "in a smaller unit if need be",
			 word);
}

static bool add_frame(struct reader *reader, const char *name, struct error *err)
{
	struct profile *profile = reader->intake.profile;
	name = profile_string(profile, name);
	struct key key = key_set_add(&reader->names, &name, sizeof name);
	if (key.is_new) {
		uint32_t function =
			profile_add_function(profile, &(struct function){ .name = name });
		profile_add_location(profile, &(struct location){ .mapping = PROFILE_NO_MAPPING,
								  .function = function });
	}
	return intake_add_frame(&reader->intake, key.number, err);
}

static bool read_stack(struct reader *reader, char *text, struct error *err)
{
	for (char *end = text + strlen(text); end;) {
		char *separator = memrchr(text, ';', end - text);
		*end = '\0';
		const char *name = trimmed(separator ? separator + 1 : text);
		if (*name && !add_frame(reader, name, err))
			return false;
		end = separator;
	}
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
	if (!parse_count(line->text + count_at, &count, err))
		return false;
	line->text[count_at] = '\0';
	char *stack = trimmed(line->text);
	reader->lines_with_two_counts += folded_recognises(stack);
	return read_stack(reader, stack, err) && intake_add_sample(&reader->intake, &count, err);
}

static bool count_line(void *context, struct line *line, struct error *err)
{
	return is_comment(line->text) || intake_count_sample(context, err);
}

bool folded_decode(struct bytes content, struct profile **out, struct error *err)
{
	AUTO(reader_free) struct reader reader = { .intake.profile = profile_create() };
	struct intake *intake = &reader.intake;
	profile_add_type(intake->profile, "samples", "count");
	if (!lines_visit(content, count_line, intake, err) ||
	    !lines_visit(content, read_line, &reader, err))
		return false;
	if (intake->sample_count > 1 && reader.lines_with_two_counts == intake->sample_count)
		profile_add_comment(intake->profile,
				    "warning=every line ends in two numbers, as in a differential "
				    "file; the first was read as part of the name");
	*out = TAKE(intake->profile);
	return true;
}
