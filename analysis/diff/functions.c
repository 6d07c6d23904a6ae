/* Functions are paired by ever weaker keys, and at last by their text. */
#include "analysis/diff/pairing.h"
#include "analysis/diff/twins.h"
#include "common/cleanup.h"
#include "common/key_set.h"
#include "common/text.h"

#include <string.h>

enum key_kind { NAME_AND_PATH, NAME_AND_FOLDER, NAME_AND_FILE, LINKAGE_NAME, NAME, KEY_KINDS };

/* The functions that share a key, on each side. */
struct bearers {
	struct table_function *function[2];
	size_t count[2];
};

struct pairer {
	struct table *tables[2];
	struct key_set files[2];
};

static const char *with_last_folder(const char *path)
{
	const char *start = text_base_name(path);
	for (start -= start > path; start > path && start[-1] != '/';)
		start--;
	return start;
}

/* NULL if the function has no such key. */
static char *key_of(const struct table_function *function, enum key_kind kind)
{
	switch (kind) {
	case NAME_AND_PATH:
		return xasprintf("%s\n%s", function->name, function->file);
	case NAME_AND_FOLDER:
		return xasprintf("%s\n%s", function->name, with_last_folder(function->file));
	case NAME_AND_FILE:
		return xasprintf("%s\n%s", function->name, text_base_name(function->file));
	case LINKAGE_NAME: /* A name has its parameters only if an overload was sampled too. */
		return *function->linkage_name ? xstrdup(function->linkage_name) : NULL;
	default:
		return xstrdup(function->name);
	}
}

static bool has_file(const struct key_set *files, const char *path)
{
	uint32_t number;
	return *path && key_set_find(files, path, strlen(path), &number);
}

/* Two files that both versions have may each hold a static function of the same name. */
static bool are_namesakes(const struct pairer *pairer, const struct table_function *old,
			  const struct table_function *new)
{
	return strcmp(old->file, new->file) != 0 && has_file(&pairer->files[1], old->file) &&
	       has_file(&pairer->files[0], new->file);
}

static void join(struct table_function *old, struct table_function *new)
{
	old->partner = new;
	new->partner = old;
}

static void pair_by_key(const struct pairer *pairer, enum key_kind kind)
{
	struct key_set keys = { 0 };
	ARRAY(struct bearers) all = { 0 };
	for (int side = 0; side < 2; side++) {
		ARRAY_FOREACH(function, pairer->tables[side]->functions) {
			AUTO_FREE char *text =
				(*function)->partner ? NULL : key_of(*function, kind);
			if (!text)
				continue;
			uint32_t number = key_set_add(&keys, text, strlen(text)).number;
			if (number >= all.count)
				ARRAY_PUSH(all, (struct bearers){ 0 });
			all.items[number].function[side] = *function;
			all.items[number].count[side]++;
		}
	}
	ARRAY_FOREACH(bearers, all)
		if (bearers->count[0] == 1 && bearers->count[1] == 1 &&
		    !are_namesakes(pairer, bearers->function[0], bearers->function[1]))
			join(bearers->function[0], bearers->function[1]);
	free(all.items);
	key_set_free(&keys);
}

/* The unpaired function that shares most of its sampled lines with this one, or NULL. */
static struct table_function *find_renamed(const twins *index, const struct table_function *old)
{
	struct table_function *found = NULL;
	size_t shared = 0;
	ARRAY_FOREACH(line, old->lines) {
		const struct table_line *twin = twins_find(index, *line);
		if (!twin || twin->function->partner)
			continue;
		if (found && found != twin->function)
			return NULL; /* It was split up. */
		found = twin->function;
		shared++;
	}
	return found && 2 * shared >= MIN(old->lines.count, found->lines.count) ? found : NULL;
}

void pair_functions(struct table *old, struct table *new)
{
	struct pairer pairer = { .tables = { old, new } };
	for (int side = 0; side < 2; side++)
		ARRAY_FOREACH(function, pairer.tables[side]->functions)
			key_set_add(&pairer.files[side], (*function)->file,
				    strlen((*function)->file));
	for (enum key_kind kind = 0; kind < KEY_KINDS; kind++)
		pair_by_key(&pairer, kind);
	key_set_free(&pairer.files[0]);
	key_set_free(&pairer.files[1]);

	twins index = twins_of(new);
	ARRAY_FOREACH(function, old->functions) {
		struct table_function *renamed =
			(*function)->partner ? NULL : find_renamed(&index, *function);
		if (renamed)
			join(*function, renamed);
	}
	free(index.items);
}
