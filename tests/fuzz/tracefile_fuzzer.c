/* An lcov tracefile. What is accepted can be written, and reads back the same. */
#include "common/memory.h"
#include "cover/lcov/tracefile.h"
#include "tests/fuzz/fuzz.h"

#include <ctype.h>
#include <string.h>

/* The format cannot tell such a name from the last line that lcov 2 writes before one. */
static bool has_number_for_a_name(const struct counts *counts)
{
	COUNTS_FOREACH(file, counts->files)
		COUNTS_FOREACH(function, file->functions)
			if (isdigit((unsigned char)*function->name))
				return true;
	return false;
}

/* NULL if it is refused, or cannot be written. */
static char *read_and_printed(struct bytes content)
{
	AUTO(counts_free) struct counts counts = { 0 };
	struct error err = { "" };
	FILE *in = fmemopen(content.data, content.size, "r");
	bool ok = tracefile_parse(in, "input", &counts, &err);
	fclose(in);
	if (!ok)
		check_error(&err);
	if (!ok || has_number_for_a_name(&counts))
		return NULL;
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	tracefile_print(out, &counts);
	fclose(out);
	return text;
}

void fuzz(struct bytes input)
{
	AUTO_FREE char *first = read_and_printed(input);
	if (!first || !*first)
		return;
	AUTO_FREE char *second =
		read_and_printed((struct bytes){ (uint8_t *)first, strlen(first) });
	REQUIRE(second && strcmp(first, second) == 0);
}
