/* The comment: `#source.1=DIGEST AGE LINES PATH`. LINES is a row of items: `@N:` goes to line N,
 * `.` is a blank line, three digits of base 64 are a line's hash, and `*` before them marks a
 * sampled line, whose sketch follows in eight more. */
#include "formats/profile/fingerprint.h"

#include "common/cleanup.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { DIGIT_BITS = 6, LONGEST_BLANK_RUN = 4 };

static const char key[] = "#source.1";
static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
static const char ages[] = {
	[SOURCE_AGE_AS_BUILT] = 'b', [SOURCE_AGE_NEWER] = 'n', [SOURCE_AGE_EDITED] = 'e', '\0'
};

enum role { LEFT_OUT, BLANK, NEIGHBOUR, SAMPLED };

static void mark_neighbours(uint8_t *roles, const struct source_text *text, int64_t at, int step)
{
	for (int found = 0; found < FINGERPRINT_NEIGHBOURS;) {
		at += step;
		if (at < 0 || at >= (int64_t)text->lines.count || roles[at] == SAMPLED)
			return;
		roles[at] = line_is_blank(text->lines.items[at]) ? BLANK : NEIGHBOUR;
		found += roles[at] == NEIGHBOUR;
	}
}

static void print_digits(uint64_t value, int bits, FILE *out)
{
	while ((bits -= DIGIT_BITS) >= 0)
		fputc(digits[(value >> bits) % (1 << DIGIT_BITS)], out);
}

static void print_lines(const uint8_t *roles, const struct source_text *text, FILE *out)
{
	size_t next = 0;
	for (size_t at = 0; at < text->lines.count; at++) {
		if (roles[at] < NEIGHBOUR)
			continue;
		if (at - next > LONGEST_BLANK_RUN || memchr(roles + next, LEFT_OUT, at - next))
			fprintf(out, "@%zu:", at + 1);
		else
			fprintf(out, "%.*s", (int)(at - next), "....");
		next = at + 1;
		if (roles[at] == SAMPLED)
			fputc('*', out);
		print_digits(line_hash(text->lines.items[at]), LINE_HASH_BITS, out);
		if (roles[at] == SAMPLED)
			print_digits(line_sketch(text->lines.items[at]), LINE_SKETCH_BITS, out);
	}
}

void fingerprint_add(struct profile *profile, const char *path, enum source_age age,
		     const struct source_text *text, const int64_t *sampled, size_t count)
{
	AUTO_FREE uint8_t *roles = xcalloc(text->lines.count, 1);
	for (size_t i = 0; i < count && age != SOURCE_AGE_EDITED; i++) {
		int64_t at = sampled[i] - 1;
		if (at < 0 || at >= (int64_t)text->lines.count ||
		    line_is_blank(text->lines.items[at]))
			continue;
		roles[at] = SAMPLED;
		mark_neighbours(roles, text, at, -1);
		mark_neighbours(roles, text, at, 1);
	}
	AUTO_FREE char *lines = NULL;
	size_t size;
	FILE *out = open_memstream(&lines, &size);
	if (!out)
		return;
	print_lines(roles, text, out);
	if (fclose(out) == 0)
		profile_add_comment(profile, "%s=%" PRIx64 " %c %s %s", key, text->digest,
				    ages[age], size ? lines : ".", path);
}

static bool parse_digits(const char **text, int bits, uint64_t *value)
{
	for (*value = 0; bits > 0; bits -= DIGIT_BITS, ++*text) {
		const char *digit = **text ? strchr(digits, **text) : NULL;
		if (!digit)
			return false;
		*value = *value << DIGIT_BITS | (digit - digits);
	}
	return true;
}

/* Returns what follows the lines, or NULL if they are damaged. */
static const char *parse_lines(const char *text, struct file_print *file)
{
	for (int64_t line = 1; *text != ' ';) {
		if (*text == '@') {
			char *end;
			int64_t target = strtoll(text + 1, &end, 10);
			if (*end != ':' || target < line || target > INT32_MAX)
				return NULL;
			line = target;
			text = end + 1;
		} else if (*text == '.') {
			line++;
			text++;
		} else {
			struct line_print print = { .line = line++, .is_sampled = *text == '*' };
			uint64_t hash;
			text += print.is_sampled;
			if (!parse_digits(&text, LINE_HASH_BITS, &hash) ||
			    (print.is_sampled &&
			     !parse_digits(&text, LINE_SKETCH_BITS, &print.sketch)))
				return NULL;
			print.hash = hash;
			ARRAY_PUSH(file->lines, print);
		}
	}
	return text + 1;
}

static bool parse_file(const char *text, struct file_print *file)
{
	char *end;
	file->digest = strtoull(text, &end, 16);
	const char *age = end[0] == ' ' && end[1] ? strchr(ages, end[1]) : NULL;
	if (!age || end[2] != ' ')
		return false;
	file->age = age - ages;
	file->path = parse_lines(end + 3, file);
	return file->path != NULL;
}

static int compare_paths(const void *left, const void *right)
{
	return strcmp(((const struct file_print *)left)->path,
		      ((const struct file_print *)right)->path);
}

static int compare_lines(const void *left, const void *right)
{
	const struct line_print *a = left, *b = right;
	return (a->line > b->line) - (a->line < b->line);
}

static int sampled_first(const void *left, const void *right)
{
	const struct line_print *a = left, *b = right;
	return compare_lines(a, b) ?: b->is_sampled - a->is_sampled;
}

static void drop_repeated_lines(struct file_print *file)
{
	struct line_print *lines = file->lines.items;
	if (!lines)
		return;
	qsort(lines, file->lines.count, sizeof *lines, sampled_first);
	size_t last = 0;
	for (size_t i = 1; i < file->lines.count; i++) {
		if (lines[i].line != lines[last].line)
			lines[++last] = lines[i];
		else if (lines[i].is_sampled == lines[last].is_sampled)
			lines[last].is_disputed |= lines[i].hash != lines[last].hash;
	}
	file->lines.count = last + 1;
}

/* A merged profile has a comment from each recording. */
static void join_equal_paths(struct fingerprints *prints)
{
	struct file_print *files = prints->files.items;
	qsort(files, prints->files.count, sizeof *files, compare_paths);
	size_t last = 0;
	for (size_t i = 1; i < prints->files.count; i++) {
		if (compare_paths(&files[i], &files[last]) != 0) {
			files[++last] = files[i];
			continue;
		}
		files[last].is_mixed |= files[i].digest != files[last].digest;
		files[last].age = MAX(files[last].age, files[i].age);
		ARRAY_FOREACH(line, files[i].lines)
			ARRAY_PUSH(files[last].lines, *line);
		free(files[i].lines.items);
	}
	prints->files.count = last + 1;
	ARRAY_FOREACH(file, prints->files)
		drop_repeated_lines(file);
}

struct fingerprints fingerprints_read(const struct profile *profile)
{
	struct fingerprints prints = { 0 };
	for (size_t i = 0; i < profile->comments.count; i++) {
		const char *value = comment_value(profile->comments.items[i], key);
		struct file_print file = { 0 };
		if (value && parse_file(value, &file))
			ARRAY_PUSH(prints.files, file);
		else
			free(file.lines.items);
	}
	if (prints.files.count)
		join_equal_paths(&prints);
	return prints;
}

static bool has_news(const struct file_print *file, struct key_set *known)
{
	uint64_t fact[] = { key_set_add(known, file->path, strlen(file->path)).number, file->digest,
			    file->age, 0 };
	bool is_new = key_set_add(known, fact, sizeof fact).is_new;
	ARRAY_FOREACH(line, file->lines) {
		fact[COUNT_OF(fact) - 1] = line->line;
		is_new |= line->is_sampled && key_set_add(known, fact, sizeof fact).is_new;
	}
	return is_new;
}

void fingerprints_drop_known(struct profile *profile, struct key_set *known)
{
	size_t kept = 0;
	ARRAY_FOREACH(comment, profile->comments) {
		const char *value = comment_value(*comment, key);
		struct file_print file = { 0 };
		if (!value || !parse_file(value, &file) || has_news(&file, known))
			profile->comments.items[kept++] = *comment;
		free(file.lines.items);
	}
	profile->comments.count = kept;
}

void fingerprints_free(struct fingerprints *prints)
{
	ARRAY_FOREACH(file, prints->files)
		free(file->lines.items);
	free(prints->files.items);
}

const struct file_print *fingerprints_find(const struct fingerprints *prints, const char *path)
{
	if (!prints->files.count)
		return NULL;
	return bsearch(&(struct file_print){ .path = path }, prints->files.items,
		       prints->files.count, sizeof(struct file_print), compare_paths);
}

const struct line_print *file_print_find(const struct file_print *file, int64_t line)
{
	if (!file || !file->lines.count)
		return NULL;
	return bsearch(&(struct line_print){ .line = line }, file->lines.items, file->lines.count,
		       sizeof(struct line_print), compare_lines);
}
