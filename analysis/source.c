#include "analysis/source.h"

#include "common/cleanup.h"
#include "common/hash_table.h"
#include "formats/profile/fingerprint.h"
#include "formats/profile/labels.h"
#include "formats/profile/names.h"

#include <inttypes.h>

struct entry {
	char *recorded, *found;
	struct source_file file;
	struct source_text text;
	const struct file_print *print; /* NULL if there is none. */
	int64_t *lines_now;		/* Of a changed file: one for each of the print's lines. */
	UT_hash_handle hh;
};

struct sources {
	const struct profile *profile;
	struct source_search search;
	struct fingerprints prints;
	struct entry *entries;
	ARRAY(char *) roots; /* Those of the profile's processes that still run. */
	bool has_sought_roots;
};

struct sources *sources_create(const struct profile *profile, const struct source_search *search)
{
	struct sources *sources = xcalloc(1, sizeof *sources);
	sources->profile = profile;
	if (search)
		sources->search = *search;
	sources->prints = fingerprints_read(profile);
	return sources;
}

static void free_entry(struct entry *entry)
{
	source_text_free(&entry->text);
	free(entry->recorded);
	free(entry->found);
	free(entry->lines_now);
	free(entry);
}

void sources_free(struct sources *sources)
{
	if (!sources)
		return;
	HASH_FREE_ALL(sources->entries, free_entry);
	fingerprints_free(&sources->prints);
	ARRAY_FOREACH(root, sources->roots)
		free(*root);
	free(sources->roots.items);
	free(sources);
}

static enum source_state state_of(const struct sources *sources, const struct file_print *print,
				  const struct source_text *text)
{
	int64_t start = sources->profile->start_unix_ns;
	if (!print)
		return start && text->status.st_mtim.tv_sec > start / SECOND_NS ? SOURCE_DOUBTFUL
										: SOURCE_UNCHECKED;
	if (print->is_mixed || print->digest != text->digest || print->age == SOURCE_AGE_EDITED)
		return SOURCE_CHANGED;
	return print->age == SOURCE_AGE_NEWER ? SOURCE_DOUBTFUL : SOURCE_SAME;
}

/* The first file that can be read is kept, unless a later one is the recorded version. */
static void try_path(const struct sources *sources, struct entry *entry, char *path)
{
	AUTO_FREE char *own = path;
	AUTO(source_text_free) struct source_text text = { 0 };
	if ((entry->found && entry->file.state != SOURCE_CHANGED) || !source_text_read(own, &text))
		return;
	enum source_state state = state_of(sources, entry->print, &text);
	if (entry->found && state == SOURCE_CHANGED)
		return;
	source_text_free(&entry->text);
	free(entry->found);
	entry->found = TAKE(own);
	entry->text = text;
	entry->file = (struct source_file){ entry->found, state, text.lines.count };
	text = (struct source_text){ 0 };
}

static void try_remapping(const struct sources *sources, struct entry *entry, const char *remapping)
{
	size_t length = strcspn(remapping, "=");
	if (!remapping[length])
		return;
	const char *folder = remapping + length + 1;
	while (length && remapping[length - 1] == '/')
		length--;
	if (strncmp(entry->recorded, remapping, length) != 0)
		return;
	const char *rest = entry->recorded + length;
	if (!length || !*rest || *rest == '/')
		try_path(sources, entry,
			 xasprintf("%s%s%s", *folder ? folder : ".",
				   *rest && *rest != '/' ? "/" : "", rest));
}

static void try_folder(const struct sources *sources, struct entry *entry, const char *folder)
{
	for (const char *end = entry->recorded; *(end += strspn(end, "/"));
	     end += strcspn(end, "/"))
		try_path(sources, entry, xasprintf("%s/%s", folder, end));
}

static void find_roots(struct sources *sources)
{
	enum { MOST_ROOTS = 64 };
	sources->has_sought_roots = true;
	struct key_set seen = { 0 };
	/* The latest come last. */
	for (size_t i = sources->profile->samples.count;
	     i-- && sources->roots.count < MOST_ROOTS;) {
		int64_t pid = sample_process(&sources->profile->samples.items[i]).id;
		if (!key_set_add(&seen, &pid, sizeof pid).is_new)
			continue;
		AUTO_FREE char *root = xasprintf("/proc/%" PRId64 "/root", pid);
		if (access(root, X_OK) == 0)
			ARRAY_PUSH(sources->roots, TAKE(root));
	}
	key_set_free(&seen);
}

static void try_containers(struct sources *sources, struct entry *entry)
{
	if (!sources->has_sought_roots)
		find_roots(sources);
	ARRAY_FOREACH(root, sources->roots)
		try_path(sources, entry,
			 xasprintf("%s/%s", *root, entry->recorded + (*entry->recorded == '/')));
}

static void search(struct sources *sources, struct entry *entry)
{
	ARRAY_FOREACH(remapping, sources->search.remappings)
		try_remapping(sources, entry, *remapping);
	ARRAY_FOREACH(folder, sources->search.folders)
		try_folder(sources, entry, *folder);
	try_path(sources, entry, xstrdup(entry->recorded));
	if (!entry->print || (entry->found && entry->file.state != SOURCE_CHANGED))
		return;
	/* A file of that name elsewhere may be another project's: only its fingerprint can tell. */
	bool was_missing = !entry->found;
	if (was_missing)
		try_folder(sources, entry, ".");
	if (!entry->found || entry->file.state == SOURCE_CHANGED)
		try_containers(sources, entry);
	if (was_missing && entry->file.state == SOURCE_CHANGED)
		entry->file = (struct source_file){ 0 };
}

typedef ARRAY(struct line_print) line_prints;

/* How many of the lines around these two are equal as well. */
static int equal_neighbours(const struct file_print *then, size_t old_at, const line_prints *now,
			    size_t new_at)
{
	int equal = 0;
	for (int step = -FINGERPRINT_NEIGHBOURS; step <= FINGERPRINT_NEIGHBOURS; step++)
		equal += step && old_at + step < then->lines.count && new_at + step < now->count &&
			 then->lines.items[old_at + step].hash == now->items[new_at + step].hash;
	return equal;
}

/* Among lines with the same text, takes the one in the most similar company, then the nearest. */
static int64_t find_again(const struct file_print *then, size_t old_at, const line_prints *now)
{
	const struct line_print *wanted = &then->lines.items[old_at];
	int64_t best = 0, best_score = 0;
	for (size_t at = 0; at < now->count && !wanted->is_disputed; at++) {
		if (now->items[at].hash != wanted->hash)
			continue;
		int64_t distance = llabs(now->items[at].line - wanted->line);
		int64_t evidence = equal_neighbours(then, old_at, now, at) + (distance == 0);
		int64_t score = evidence * INT32_MAX - distance;
		if (score > best_score) {
			best = now->items[at].line;
			best_score = score;
		}
	}
	return best;
}

static void follow_lines(struct entry *entry)
{
	line_prints now = { 0 };
	for (size_t i = 0; i < entry->text.lines.count; i++) {
		const char *text = entry->text.lines.items[i];
		if (!line_is_blank(text))
			ARRAY_PUSH(now,
				   (struct line_print){ .line = i + 1, .hash = line_hash(text) });
	}
	const struct file_print *then = entry->print;
	entry->lines_now = xcalloc(then->lines.count, sizeof *entry->lines_now);
	entry->file.line_count =
		then->lines.count ? then->lines.items[then->lines.count - 1].line : 0;
	for (size_t i = 0; i < then->lines.count; i++)
		entry->lines_now[i] = find_again(then, i, &now);
	free(now.items);
}

static bool mentions(const struct source_text *text, const char *name, int64_t first, int64_t last)
{
	for (int64_t line = first; line <= MIN(last, (int64_t)text->lines.count); line++)
		if (strcasestr(text->lines.items[line - 1], name))
			return true;
	return false;
}

/* Where no fingerprint can tell: whether most functions no longer start where they did. Names that
 * a macro or the compiler made up are nowhere in the file, and have no say. */
static bool functions_have_moved(const struct profile *profile, const struct entry *entry)
{
	int votes = 0;
	ARRAY_FOREACH(function, profile->functions) {
		int64_t start = function->start_line;
		if (start < 1 || start > INT32_MAX || strcmp(function->file, entry->recorded) != 0)
			continue;
		AUTO_FREE char *plain = name_plain(function->name);
		const char *colon = strrchr(plain, ':'), *name = colon ? colon + 1 : plain;
		if (mentions(&entry->text, name, start, start))
			votes--;
		else if (mentions(&entry->text, name, 1, INT32_MAX))
			votes++;
	}
	return votes > 0;
}

static struct entry *entry_for(struct sources *sources, const char *recorded)
{
	struct entry *entry;
	HASH_FIND_STR(sources->entries, recorded, entry);
	if (entry)
		return entry;
	entry = xcalloc(1, sizeof *entry);
	entry->recorded = xstrdup(recorded);
	entry->print = fingerprints_find(&sources->prints, recorded);
	if (*recorded)
		search(sources, entry);
	if (entry->print && entry->file.state == SOURCE_CHANGED)
		follow_lines(entry);
	if (entry->file.state == SOURCE_DOUBTFUL && functions_have_moved(sources->profile, entry))
		entry->file = (struct source_file){ entry->found, SOURCE_CHANGED, 0 };
	HASH_ADD_KEYPTR(hh, sources->entries, entry->recorded, strlen(recorded), entry);
	return entry;
}

const struct source_file *sources_find(struct sources *sources, const char *recorded)
{
	return &entry_for(sources, recorded)->file;
}

int64_t sources_line_now(struct sources *sources, const char *recorded, int64_t line)
{
	const struct entry *entry = entry_for(sources, recorded);
	if (line < 1 || line > entry->file.line_count)
		return 0;
	if (entry->file.state != SOURCE_CHANGED)
		return line;
	const struct line_print *print = file_print_find(entry->print, line);
	return print ? entry->lines_now[print - entry->print->lines.items] : 0;
}

const char *sources_line(struct sources *sources, const char *recorded, int64_t line)
{
	int64_t now = sources_line_now(sources, recorded, line);
	return now ? entry_for(sources, recorded)->text.lines.items[now - 1] : NULL;
}

const char *source_state_warning(enum source_state state)
{
	switch (state) {
	case SOURCE_CHANGED:
		return "has changed since the recording";
	case SOURCE_DOUBTFUL:
		return "may have changed: it is newer than the program that was recorded";
	default:
		return NULL;
	}
}
