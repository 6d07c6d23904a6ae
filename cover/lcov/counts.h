/* cover/lcov/counts.h: which lines and functions of which source files ran, and in how many runs.
 */
#pragma once
#include "common/hash_table.h"

#include <stdbool.h>
#include <stdint.h>

struct tally_line {
	unsigned number;
	uint64_t hits;
	UT_hash_handle hh;
};

struct tally_function {
	char *name;		  /* Mangled, where the language does that. */
	unsigned line, last_line; /* The second is 0 if unknown. */
	uint64_t hits;
	UT_hash_handle hh;
};

/* Only other tools count branches and conditions. Their records are carried through a merge. */
struct tally_branch {
	char *place; /* The record's fields but for the hits. The first is the line. */
	bool was_reached;
	uint64_t hits;
	UT_hash_handle hh;
};

struct tally_file {
	char *path;
	struct tally_line *lines;
	struct tally_function *functions;
	struct tally_branch *branches, *conditions;
	UT_hash_handle hh;
};

/* Starts zeroed. Its entries never move. */
struct tally {
	struct tally_file *files;
	const char *edited_path; /* A file in which a merge found a function to have moved. */
};

// NOLINTBEGIN(bugprone-macro-parentheses): `item` is a declarator.
#define TALLY_FOREACH(item, table) \
	for (__typeof__(&*(table)) item = (table); item; item = item->hh.next)
// NOLINTEND(bugprone-macro-parentheses)

/* These find the entry, or add one that has no hits. Strings are copied. */
struct tally_file *tally_file(struct tally *tally, const char *path);
struct tally_line *tally_line(struct tally_file *file, unsigned number);
struct tally_function *tally_function(struct tally_file *file, const char *name, unsigned line);
struct tally_branch *tally_branch(struct tally_branch **table, const char *place);

enum tally_rule {
	TALLY_SUM,
	TALLY_MAXIMUM, /* For a later state of a run that is already counted. */
};

void tally_count(uint64_t *hits, uint64_t more, enum tally_rule rule);
void tally_merge(struct tally *into, const struct tally *from, enum tally_rule rule);

/* Files by path, the rest by line. */
void tally_sort(struct tally *tally);
void tally_free(struct tally *tally);
