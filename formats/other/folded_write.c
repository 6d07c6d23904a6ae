#include "common/cleanup.h"
#include "common/text.h"
#include "formats/other/folded.h"
#include "formats/profile/address.h"

#include <inttypes.h>
#include <string.h>

struct row {
	const struct sample *sample;
	int64_t value;
};

/* The format has no escapes, so what would end a name or a line is replaced. */
static char *safe_name(const char *name)
{
	char *safe = text_for_terminal(name);
	for (char *separator = safe; (separator = strchr(separator, ';'));)
		*separator = ':';
	return safe;
}

/* `context` is the name of each location. */
static int compare_rows(const void *left, const void *right, void *context)
{
	char *const *names = context;
	const struct sample *a = ((const struct row *)left)->sample,
			    *b = ((const struct row *)right)->sample;
	for (uint32_t i = 1; i <= MIN(a->depth, b->depth); i++) {
		const char *ours = names[a->stack[a->depth - i]],
			   *theirs = names[b->stack[b->depth - i]];
		int order = ours == theirs ? 0 : strcmp(ours, theirs);
		if (order)
			return order;
	}
	return (a->depth > b->depth) - (a->depth < b->depth);
}

static void write_row(const struct row *row, char *const *names, FILE *out)
{
	if (row->sample->depth == 0)
		fputs(EMPTY_STACK_NAME " ", out);
	for (uint32_t level = row->sample->depth; level-- > 0;) {
		fputs(names[row->sample->stack[level]], out);
		fputc(level ? ';' : ' ', out);
	}
	fprintf(out, "%" PRId64 "\n", row->value);
}

void folded_write(const struct profile *profile, size_t type, FILE *out)
{
	AUTO_FREE char **function_names = xcalloc(profile->functions.count, sizeof *function_names);
	AUTO_FREE char **names = xcalloc(profile->locations.count, sizeof *names);
	for (size_t i = 0; i < profile->functions.count; i++)
		function_names[i] = safe_name(profile->functions.items[i].name);
	for (size_t i = 0; i < profile->locations.count; i++)
		names[i] = function_names[profile->locations.items[i].function];

	AUTO_FREE struct row *rows = xcalloc(profile->samples.count, sizeof *rows);
	size_t count = 0;
	ARRAY_FOREACH(sample, profile->samples)
		if (sample->values[type])
			rows[count++] = (struct row){ sample, sample->values[type] };
	qsort_r(rows, count, sizeof *rows, compare_rows, names);
	for (size_t i = 0; i < count; i++) {
		if (i + 1 < count && compare_rows(&rows[i], &rows[i + 1], names) == 0)
			rows[i + 1].value += rows[i].value;
		else
			write_row(&rows[i], names, out);
	}
	for (size_t i = 0; i < profile->functions.count; i++)
		free(function_names[i]);
}
