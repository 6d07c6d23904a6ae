#include "cover/lcov/counts.h"

#include "common/memory.h"

struct counts_file *counts_file(struct counts *counts, const char *path)
{
	struct counts_file *file;
	HASH_FIND_STR(counts->files, path, file);
	if (!file) {
		file = xcalloc(1, sizeof *file);
		file->path = xstrdup(path);
		HASH_ADD_STR(counts->files, path, file);
	}
	return file;
}

struct counts_line *counts_line(struct counts_file *file, unsigned number)
{
	struct counts_line *line;
	HASH_FIND_INT(file->lines, &number, line);
	if (!line) {
		line = xcalloc(1, sizeof *line);
		line->number = number;
		HASH_ADD_INT(file->lines, number, line);
	}
	return line;
}

struct counts_function *counts_function(struct counts_file *file, const char *name, unsigned line)
{
	struct counts_function *function;
	HASH_FIND_STR(file->functions, name, function);
	if (!function) {
		function = xcalloc(1, sizeof *function);
		function->name = xstrdup(name);
		function->line = line;
		HASH_ADD_STR(file->functions, name, function);
	}
	return function;
}

struct counts_branch *counts_branch(struct counts_branch **table, const char *location)
{
	struct counts_branch *branch;
	HASH_FIND_STR(*table, location, branch);
	if (!branch) {
		branch = xcalloc(1, sizeof *branch);
		branch->location = xstrdup(location);
		HASH_ADD_STR(*table, location, branch);
	}
	return branch;
}

void counts_summarise(uint64_t *hits, uint64_t more, enum counts_rule rule)
{
	if (rule == COUNTS_MAXIMUM)
		*hits = MAX(*hits, more);
	else if (__builtin_add_overflow(*hits, more, hits))
		*hits = UINT64_MAX;
}

static void merge_branches(struct counts_branch **into, const struct counts_branch *from,
			   enum counts_rule rule)
{
	COUNTS_FOREACH(branch, from) {
		struct counts_branch *sum = counts_branch(into, branch->location);
		sum->was_reached |= branch->was_reached;
		counts_summarise(&sum->hits, branch->hits, rule);
	}
}

void counts_merge(struct counts *into, const struct counts *from, enum counts_rule rule)
{
	COUNTS_FOREACH(source, from->files) {
		struct counts_file *file = counts_file(into, source->path);
		COUNTS_FOREACH(line, source->lines)
			counts_summarise(&counts_line(file, line->number)->hits, line->hits, rule);
		COUNTS_FOREACH(function, source->functions) {
			struct counts_function *sum =
				counts_function(file, function->name, function->line);
			if (sum->line != function->line)
				into->edited_path = file->path;
			sum->last_line = MAX(sum->last_line, function->last_line);
			counts_summarise(&sum->hits, function->hits, rule);
		}
		merge_branches(&file->branches, source->branches, rule);
		merge_branches(&file->conditions, source->conditions, rule);
	}
}

static int by_path(const struct counts_file *a, const struct counts_file *b)
{
	return strcmp(a->path, b->path);
}

static int by_number(const struct counts_line *a, const struct counts_line *b)
{
	return (a->number > b->number) - (a->number < b->number);
}

static int by_start(const struct counts_function *a, const struct counts_function *b)
{
	return (a->line > b->line) - (a->line < b->line) ?: strcmp(a->name, b->name);
}

static int by_line(const struct counts_branch *a, const struct counts_branch *b)
{
	unsigned long first = strtoul(a->location, NULL, 10),
		      second = strtoul(b->location, NULL, 10);
	return (first > second) - (first < second);
}

static bool are_in_order(const struct counts_line *lines)
{
	COUNTS_FOREACH(line, lines)
		if (line->hh.next && by_number(line, line->hh.next) > 0)
			return false;
	return true;
}

void counts_sort(struct counts *counts)
{
	HASH_SORT(counts->files, by_path);
	COUNTS_FOREACH(file, counts->files) {
		if (!are_in_order(file->lines))
			HASH_SORT(file->lines, by_number);
		HASH_SORT(file->functions, by_start);
		HASH_SORT(file->conditions, by_line);
	}
}

static void free_function(struct counts_function *function)
{
	free(function->name);
	free(function);
}

static void free_branch(struct counts_branch *branch)
{
	free(branch->location);
	free(branch);
}

static void free_file(struct counts_file *file)
{
	HASH_FREE_ALL(file->lines, free);
	HASH_FREE_ALL(file->functions, free_function);
	HASH_FREE_ALL(file->branches, free_branch);
	HASH_FREE_ALL(file->conditions, free_branch);
	free(file->path);
	free(file);
}

void counts_free(struct counts *counts)
{
	HASH_FREE_ALL(counts->files, free_file);
	counts->edited_path = NULL;
}
