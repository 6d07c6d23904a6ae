#include "cover/lcov/counts.h"

#include "common/memory.h"

struct tally_file *tally_file(struct tally *tally, const char *path)
{
	struct tally_file *file;
	HASH_FIND_STR(tally->files, path, file);
	if (!file) {
		file = xcalloc(1, sizeof *file);
		file->path = xstrdup(path);
		HASH_ADD_STR(tally->files, path, file);
	}
	return file;
}

struct tally_line *tally_line(struct tally_file *file, unsigned number)
{
	struct tally_line *line;
	HASH_FIND_INT(file->lines, &number, line);
	if (!line) {
		line = xcalloc(1, sizeof *line);
		line->number = number;
		HASH_ADD_INT(file->lines, number, line);
	}
	return line;
}

struct tally_function *tally_function(struct tally_file *file, const char *name, unsigned line)
{
	struct tally_function *function;
	HASH_FIND_STR(file->functions, name, function);
	if (!function) {
		function = xcalloc(1, sizeof *function);
		function->name = xstrdup(name);
		function->line = line;
		HASH_ADD_STR(file->functions, name, function);
	}
	return function;
}

struct tally_branch *tally_branch(struct tally_branch **table, const char *place)
{
	struct tally_branch *branch;
	HASH_FIND_STR(*table, place, branch);
	if (!branch) {
		branch = xcalloc(1, sizeof *branch);
		branch->place = xstrdup(place);
		HASH_ADD_STR(*table, place, branch);
	}
	return branch;
}

void tally_count(uint64_t *hits, uint64_t more, enum tally_rule rule)
{
	if (rule == TALLY_MAXIMUM)
		*hits = MAX(*hits, more);
	else if (__builtin_add_overflow(*hits, more, hits))
		*hits = UINT64_MAX;
}

static void merge_branches(struct tally_branch **into, const struct tally_branch *from,
			   enum tally_rule rule)
{
	TALLY_FOREACH(branch, from) {
		struct tally_branch *sum = tally_branch(into, branch->place);
		sum->was_reached |= branch->was_reached;
		tally_count(&sum->hits, branch->hits, rule);
	}
}

void tally_merge(struct tally *into, const struct tally *from, enum tally_rule rule)
{
	TALLY_FOREACH(source, from->files) {
		struct tally_file *file = tally_file(into, source->path);
		TALLY_FOREACH(line, source->lines)
			tally_count(&tally_line(file, line->number)->hits, line->hits, rule);
		TALLY_FOREACH(function, source->functions) {
			struct tally_function *sum =
				tally_function(file, function->name, function->line);
			if (sum->line != function->line)
				into->edited_path = file->path;
			sum->last_line = MAX(sum->last_line, function->last_line);
			tally_count(&sum->hits, function->hits, rule);
		}
		merge_branches(&file->branches, source->branches, rule);
		merge_branches(&file->conditions, source->conditions, rule);
	}
}

static int by_path(const struct tally_file *a, const struct tally_file *b)
{
	return strcmp(a->path, b->path);
}

static int by_number(const struct tally_line *a, const struct tally_line *b)
{
	return (a->number > b->number) - (a->number < b->number);
}

static int by_start(const struct tally_function *a, const struct tally_function *b)
{
	return (a->line > b->line) - (a->line < b->line) ?: strcmp(a->name, b->name);
}

static int by_line(const struct tally_branch *a, const struct tally_branch *b)
{
	unsigned long first = strtoul(a->place, NULL, 10), second = strtoul(b->place, NULL, 10);
	return (first > second) - (first < second);
}

static bool are_in_order(const struct tally_line *lines)
{
	TALLY_FOREACH(line, lines)
		if (line->hh.next && by_number(line, line->hh.next) > 0)
			return false;
	return true;
}

void tally_sort(struct tally *tally)
{
	HASH_SORT(tally->files, by_path);
	TALLY_FOREACH(file, tally->files) {
		if (!are_in_order(file->lines))
			HASH_SORT(file->lines, by_number);
		HASH_SORT(file->functions, by_start);
		HASH_SORT(file->conditions, by_line);
	}
}

static void free_function(struct tally_function *function)
{
	free(function->name);
	free(function);
}

static void free_branch(struct tally_branch *branch)
{
	free(branch->place);
	free(branch);
}

static void free_file(struct tally_file *file)
{
	HASH_FREE_ALL(file->lines, free);
	HASH_FREE_ALL(file->functions, free_function);
	HASH_FREE_ALL(file->branches, free_branch);
	HASH_FREE_ALL(file->conditions, free_branch);
	free(file->path);
	free(file);
}

void tally_free(struct tally *tally)
{
	HASH_FREE_ALL(tally->files, free_file);
	tally->edited_path = NULL;
}
