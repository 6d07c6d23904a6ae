/* cover/lcov/counts.h: which lines and functions of which source files ran, and in how many runs.
 */
#pragma once
#include "common/hash_table.h"

#include <stdbool.h>
#include <stdint.h>

struct counts_line {
	unsigned number;
	uint64_t hits;
	UT_hash_handle hh;
};

struct counts_function {
	char *name;		  /* Mangled, where the language does that. */
	unsigned line, last_line; /* The second is 0 if unknown. */
	uint64_t hits;
	UT_hash_handle hh;
};

/* Only other tools count branches and conditions. Their records are carried through a merge. */
struct counts_branch {
	char *location; /* The record's fields but for the hits. The first is the line. */
	bool was_reached;
	uint64_t hits;
	UT_hash_handle hh;
};

struct counts_file {
	char *path;
	struct counts_line *lines;
	struct counts_function *functions;
	struct counts_branch *branches, *conditions;
	UT_hash_handle hh;
};

/* Starts zeroed. Its entries never move. */
struct counts {
	struct counts_file *files;
	const char *edited_path; /* A file in which a merge found a function to have moved. */
};

// NOLINTBEGIN(bugprone-macro-parentheses): `item` is a declarator.
#define COUNTS_FOREACH(item, table) \
	for (__typeof__(&*(table)) item = (table); item; item = item->hh.next)
// NOLINTEND(bugprone-macro-parentheses)

/* These find the entry, or add one that has no hits. Strings are copied. */
struct counts_file *counts_file(struct counts *counts, const char *path);
struct counts_line *counts_line(struct counts_file *file, unsigned number);
struct counts_function *counts_function(struct counts_file *file, const char *name, unsigned line);
struct counts_branch *counts_branch(struct counts_branch **table, const char *location);

enum counts_rule {
	COUNTS_SUM,
	COUNTS_MAXIMUM, /* For a later state of a run that is already counted. */
};

void counts_summarise(uint64_t *hits, uint64_t more, enum counts_rule rule);
void counts_merge(struct counts *into, const struct counts *from, enum counts_rule rule);

/* Files by path, the rest by line. */
void counts_sort(struct counts *counts);
void counts_free(struct counts *counts);
