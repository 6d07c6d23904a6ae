#include "common/suggest.h"

#include "common/cleanup.h"
#include "common/memory.h"
#include "common/text.h"

#include <ctype.h>
#include <string.h>

enum { COMPARED_LENGTH = 80, SHORTEST_START = 2 };

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

size_t count_edits(const char *from, const char *to)
{
	size_t height = strnlen(from, COMPARED_LENGTH), width = strnlen(to, COMPARED_LENGTH);
	uint8_t costs[COMPARED_LENGTH + 1][COMPARED_LENGTH + 1];
	for (size_t i = 0; i <= height; i++) {
		for (size_t j = 0; j <= width; j++) {
			size_t cost = i + j;
			if (i && j)
				cost = MIN(costs[i - 1][j - 1] +
						   !same_letter(from[i - 1], to[j - 1]),
					   MIN(costs[i - 1][j], costs[i][j - 1]) + 1);
			if (i > 1 && j > 1 && same_letter(from[i - 1], to[j - 2]) &&
			    same_letter(from[i - 2], to[j - 1]))
				cost = MIN(cost, costs[i - 2][j - 2] + 1u);
			costs[i][j] = cost;
		}
	}
	return costs[height][width];
}

void suggestion_offer(struct suggestion *suggestion, const char *word)
{
	const char *typed = suggestion->typed;
	size_t edits = count_edits(typed, word), shorter = MIN(strlen(typed), strlen(word));
	bool is_slip = edits <= 1 + shorter / 5 && edits < shorter;
	bool is_start = shorter >= SHORTEST_START && strncasecmp(typed, word, shorter) == 0;
	if ((is_slip || is_start) && (!suggestion->word || edits < suggestion->edits))
		*suggestion = (struct suggestion){ typed, word, edits };
}

bool error_unknown(struct error *err, const char *what, const struct suggestion *suggestion)
{
	if (!suggestion->word)
		return error_set(err, "unknown %s '%s'", what, suggestion->typed);
	return error_set(err, "unknown %s '%s' (did you mean '%s'?)", what, suggestion->typed,
			 suggestion->word);
}

static bool error_unknown_option(struct error *err, const char *word, const struct option *options)
{
	const char *start = word + strspn(word, "-");
	AUTO_FREE char *name = xstrndup(start, strcspn(start, "="));
	struct suggestion near = { .typed = name };
	for (; options->name; options++)
		suggestion_offer(&near, options->name);
	AUTO_FREE char *flag = near.word ? xasprintf("--%s", near.word) : NULL;
	return error_unknown(err, "option", &(struct suggestion){ word, flag, 0 });
}

bool error_bad_option(struct error *err, int option, char *const *argv,
		      const struct option *options)
{
	const char *passed = argv[optind - 1], *next = argv[optind];
	if (option == ':')
		return error_set(err, "%s needs a value", passed);
	if (!optopt)
		return error_unknown_option(err, passed, options);
	/* getopt stays on a word until its last letter, as in a long flag with a single dash. */
	if (next && next[0] == '-' && next[1] == optopt && next[2])
		return error_unknown_option(err, next, options);
	if (text_starts_with(passed, "--"))
		for (const struct option *known = options; known->name; known++)
			if (known->val == optopt && known->has_arg == no_argument &&
			    strchr(passed, '='))
				return error_set(err, "'--%s' takes no value", known->name);
	return error_set(err, "unknown option '-%c'", optopt);
}
