/* Samples are sorted a level at a time, and only within branches that will be shown: a whole tree
 * would have a node for nearly every frame of every stack. */
#include "analysis/call_tree.h"

#include "analysis/select/frames.h"
#include "common/cleanup.h"

#include <math.h>

#define ENDED UINT32_MAX

struct path {
	const struct sample *sample;
	uint32_t depth;
	uint32_t row; /* At the level being sorted, or ENDED. */
};

/* A node that is yet to be listed, and the paths through it. */
struct branch {
	struct call_node node;
	struct path *paths;
	size_t count;
};

struct builder {
	const struct metric *metric;
	const struct call_tree_options *options;
	struct ranking groups;
	const uint32_t *row_of;
	ARRAY(struct branch) pending; /* The next one last. */
	struct call_tree tree;
};

static int compare_paths(const void *left, const void *right)
{
	const struct path *a = left, *b = right;
	return (a->row > b->row) - (a->row < b->row);
}

static int smaller_first(const void *left, const void *right)
{
	const struct branch *a = left, *b = right;
	return row_compare(&b->node.row, &a->node.row, ORDER_BY_TOTAL);
}

static void sort_level(const struct builder *builder, struct path *paths, size_t count,
		       size_t depth)
{
	for (struct path *path = paths; path < paths + count; path++) {
		size_t level = builder->options->is_inverted ? depth : path->depth - 1 - depth;
		path->row =
			depth < path->depth ? builder->row_of[path->sample->stack[level]] : ENDED;
	}
	qsort(paths, count, sizeof *paths, compare_paths);
}

/* Upside down, every node is about the leaf's time, and so about the leaf's calls. */
static void add_path(const struct builder *builder, struct call_node *node, const struct path *path)
{
	const struct call_tree_options *options = builder->options;
	size_t level = options->is_inverted ? node->depth : path->depth - 1 - node->depth;
	row_add_sample(&node->row, builder->metric, path->sample, level == 0);
	if (level == 0 || options->is_inverted)
		node->row.calls.entered += metric_calls(builder->metric, path->sample);
	else if (level == 1 && grouping_has_call_sites(options->grouping))
		node->row.calls.made += metric_calls(builder->metric, path->sample);
}

static void add_children(struct builder *builder, struct path *paths, size_t count, size_t depth)
{
	const struct call_tree_options *options = builder->options;
	sort_level(builder, paths, count, depth);
	size_t first = builder->pending.count;
	for (struct path *path = paths, *end = paths + count; path < end && path->row != ENDED;) {
		struct branch child = { { builder->groups.rows.items[path->row], depth, false },
					path,
					0 };
		for (; path < end && path->row == child.paths->row; path++, child.count++)
			add_path(builder, &child.node, path);
		double percent = metric_percent(builder->metric, child.node.row.total);
		if (depth < options->max_depth && fabs(percent) >= options->min_percent)
			ARRAY_PUSH(builder->pending, child);
		else
			builder->tree.cut_branches++;
	}
	if (builder->pending.count == first)
		return;
	struct branch *children = &builder->pending.items[first];
	qsort(children, builder->pending.count - first, sizeof *children, smaller_first);
	children->node.is_last = true;
}

struct call_tree call_tree_compute(const struct profile *profile, const struct metric *metric,
				   const struct call_tree_options *options)
{
	AUTO_FREE uint8_t *traits = frame_traits(profile);
	AUTO_FREE struct path *paths = xcalloc(profile->samples.count, sizeof *paths);
	size_t count = 0;
	ARRAY_FOREACH(sample, profile->samples)
		if (metric_shows(metric, sample))
			paths[count++] =
				(struct path){ sample, depth_without_start_up(sample, traits), 0 };

	struct builder builder = { .metric = metric, .options = options };
	AUTO_FREE uint32_t *row_of =
		ranking_group_frames(&builder.groups, profile, options->grouping);
	builder.row_of = row_of;
	add_children(&builder, paths, count, 0);
	while (builder.pending.count) {
		struct branch branch = builder.pending.items[--builder.pending.count];
		ARRAY_PUSH(builder.tree.nodes, branch.node);
		add_children(&builder, branch.paths, branch.count, branch.node.depth + 1);
	}
	free(builder.pending.items);
	ranking_free(&builder.groups);
	return builder.tree;
}

void call_tree_free(struct call_tree *tree)
{
	free(tree->nodes.items);
}
