/* analysis/diff/table.h: one side of a diff: its functions and lines, measured over its runs. */
#pragma once
#include "analysis/diff/noise.h"
#include "formats/profile/fingerprint.h"

struct table_line {
	struct table_function *function;
	int64_t line;
	const char *callee; /* In its heaviest stack; NULL if it is the leaf there. */
	double heaviest;
	struct measure measure;
	/* Pairing sets these. A line may be known on the other side without being sampled there. */
	struct table_line *partner;
	int64_t other_line;
	enum diff_pairing pairing;
	bool is_paired;
	size_t row; /* In the diff. */
};

struct table_function {
	const char *name, *linkage_name, *file;
	int64_t start_line;
	bool may_be_rebuilt; /* Some of its code is in a build that the other side lacks. */
	const struct file_print *print;	  /* NULL if there is none. */
	ARRAY(struct table_line *) lines; /* In order. */
	struct measure measure;
	struct table_function *partner;
};

struct table {
	struct diff_side side;
	const char *unit;
	double total; /* Of all runs, before any filters. */
	struct fingerprints prints;
	ARRAY(struct table_function *) functions;
	ARRAY(struct table_line *) lines;
	ARRAY(struct table_line **) line_of; /* For each run, each location's; NULL if unsampled. */
	struct measure whole;
};

/* Start-up frames are left out. With `self`, so is all but the leaf from the measures. */
struct table table_create(struct diff_side side, struct diff_side other, const char *unit,
			  bool self);
void table_free(struct table *table);
/* NULL if the line was not sampled. */
struct table_line *table_line_at(const struct table_function *function, int64_t number);
/* What brings a run's values to the table's unit. */
double table_scale(const struct table *table, const struct diff_run *run);
