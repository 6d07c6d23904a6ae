#include "report/terminal/command_text.h"

#include "common/cleanup.h"
#include "common/key_set.h"
#include "common/text.h"

#include <string.h>

struct word {
	const char *text;
	size_t place;
	int64_t worth;
	bool is_kept;
};

typedef ARRAY(struct word) word_list;

struct tally {
	struct key_set words;
	ARRAY(size_t) holders, last_holder; /* For each of those. */
};

/* Cuts up `command`. */
static word_list split(char *command)
{
	word_list words = { 0 };
	for (char *word; (word = strsep(&command, " "));)
		if (*word)
			ARRAY_PUSH(words, (struct word){ word, words.count, 0, false });
	return words;
}

static size_t *holders_of(struct tally *tally, const char *word, size_t command)
{
	struct key key = key_set_add(&tally->words, word, strlen(word));
	if (key.number >= tally->holders.count) {
		ARRAY_PUSH(tally->holders, 0);
		ARRAY_PUSH(tally->last_holder, SIZE_MAX);
	}
	tally->holders.items[key.number] +=
		command != SIZE_MAX && tally->last_holder.items[key.number] != command;
	tally->last_holder.items[key.number] = command;
	return &tally->holders.items[key.number];
}

static bool is_source(const char *word)
{
	static const char *const endings[] = { ".c",  ".cc", ".cpp", ".cxx", ".rs",   ".go", ".py",
					       ".sh", ".js", ".f90", ".F90", ".java", ".S" };
	for (size_t i = 0; i < COUNT_OF(endings); i++)
		if (text_ends_with(word, endings[i]) && strcmp(word, endings[i]) != 0)
			return true;
	return false;
}

static int64_t worth_of(struct tally *tally, const struct word *word)
{
	if (!word->place || is_source(word->text))
		return word->place ? 0 : 1;
	int64_t holders = (int64_t)*holders_of(tally, word->text, SIZE_MAX);
	return -2 * holders - (*word->text == '-' || text_starts_with(word->text, "/tmp/"));
}

static int worthiest_first(const void *left, const void *right)
{
	const struct word *a = left, *b = right;
	return (a->worth < b->worth) - (a->worth > b->worth)
		       ?: (a->place > b->place) - (a->place < b->place);
}

static char *join(const word_list *words, const char *gap)
{
	char *text = xstrdup("");
	ARRAY_FOREACH(word, *words) {
		if (!word->is_kept && word->place && !word[-1].is_kept)
			continue;
		AUTO_FREE char *before = text;
		text = xasprintf("%s%s%s", before, *before ? " " : "",
				 word->is_kept ? word->text : gap);
	}
	return text;
}

static bool repeats_a_file(const word_list *words, const char *text)
{
	ARRAY_FOREACH(word, *words)
		if (word->is_kept && is_source(text) &&
		    strcmp(text_base_name(word->text), text_base_name(text)) == 0)
			return true;
	return false;
}

static char *shorten(struct tally *tally, const char *command, const char *gap, int columns)
{
	AUTO_FREE char *copy = xstrdup(command);
	word_list words = split(copy);
	if (!words.items)
		return xstrdup("");
	words.items[0].text = text_base_name(words.items[0].text);
	ARRAY_FOREACH(word, words) {
		word->worth = worth_of(tally, word);
		if (text_columns(word->text) > columns / 2 && *text_base_name(word->text))
			word->text = text_base_name(word->text);
	}
	AUTO_FREE struct word *order = xmemdup(words.items, words.count * sizeof *order);
	qsort(order, words.count, sizeof *order, worthiest_first);
	for (size_t i = 0; i < words.count; i++) {
		if (repeats_a_file(&words, order[i].text))
			continue;
		words.items[order[i].place].is_kept = true;
		AUTO_FREE char *longer = join(&words, gap);
		if (i > 1 && text_columns(longer) > columns) {
			words.items[order[i].place].is_kept = false;
			break;
		}
	}
	char *text = join(&words, gap);
	free(words.items);
	return text;
}

void commands_shorten(const struct terminal *terminal, char **commands, size_t count, int columns)
{
	struct tally tally = { 0 };
	for (size_t i = 0; i < count; i++) {
		AUTO_FREE char *copy = xstrdup(commands[i]);
		word_list words = split(copy);
		ARRAY_FOREACH(word, words)
			holders_of(&tally, word->text, i);
		free(words.items);
	}
	for (size_t i = 0; i < count; i++) {
		if (text_columns(commands[i]) <= columns)
			continue;
		AUTO_FREE char *whole = commands[i];
		commands[i] = shorten(&tally, whole, terminal_glyph(terminal, "…", ".."), columns);
	}
	key_set_free(&tally.words);
	free(tally.holders.items);
	free(tally.last_holder.items);
}
