#include "common/clone_suffix.h"

#include "common/text.h"

#include <ctype.h>
#include <string.h>

/* Go and Java put dots between names, so an everyday word counts only with its number. */
static const struct {
	const char *word;
	bool needs_number;
} kinds[] = {
	{ ".cold", false },	{ ".isra", false },	  { ".constprop", false },
	{ ".lto_priv", false }, { ".localalias", false }, { ".__uniq", false },
	{ ".__part", false },	{ ".part", true },	  { ".llvm", true },
	{ ".clone", true },	{ ".specialized", true },
};

const char *skip_suffix_numbers(const char *suffix)
{
	while (suffix[0] == '.' && isdigit((unsigned char)suffix[1]))
		suffix += 1 + strspn(suffix + 1, "0123456789ABCDEF");
	return suffix;
}

const char *clone_suffix_end(const char *dot)
{
	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		if (dot[1] != kinds[i].word[1] || !text_starts_with(dot, kinds[i].word))
			continue;
		const char *word_end = dot + strlen(kinds[i].word),
			   *end = skip_suffix_numbers(word_end);
		if ((!*end || *end == '.') && (end > word_end || !kinds[i].needs_number))
			return end;
	}
	return NULL;
}
