/* analysis/call_tree.h: the call tree, without start-up frames. */
#pragma once
#include "analysis/ranking.h"

struct call_tree_options {
	enum grouping grouping; /* By function or by line. */
	bool is_inverted;	/* Leaves at the top, with their callers below. */
	double min_percent;	/* Smaller branches are left out. */
	size_t max_depth;
};

struct call_node {
	struct row row; /* In an inverted tree, only the top nodes have self time. */
	size_t depth;	/* 0 at the top. */
	bool is_last;	/* Of its siblings. */
};

struct call_tree {
	ARRAY(struct call_node) nodes; /* Each is followed by its children, largest first. */
	size_t cut_branches;
};

struct call_tree call_tree_compute(const struct profile *profile, const struct metric *metric,
				   const struct call_tree_options *options);
void call_tree_free(struct call_tree *tree);
