#include "analysis/sites.h"

#include "analysis/select/frames.h"
#include "analysis/select/ownership.h"
#include "common/cleanup.h"

#include <math.h>

/* A few stray samples should not split a chain, so its rules are shares. */
static const double PASSED = 0.95; /* What a line hands to the next. */
static const double KEPT = 0.02;   /* What it may spend itself. */
static const double OWED =
	0.99; /* What the next has from it. Other callers make this one telling. */
static const double LEFT = 0.9; /* What remains of the chain's start. */

#define NONE UINT32_MAX

/* Boyer and Moore's vote: a value that has more than half of the weight ends as the candidate. */
struct vote {
	uint32_t candidate;
	double lead;
};

struct line {
	double weight;	     /* Of the samples that hold it. */
	double shown_weight; /* Of those in which it gave way to no other line. */
	double self_weight;
	struct vote callee;		      /* The next line that is shown. */
	struct vote library;		      /* The function that gave way to it. */
	double library_weight, shared_weight; /* Of the samples that have those candidates. */
	bool is_passed_to;
};

struct folder {
	const struct profile *profile;
	const struct metric *metric;
	struct ranking ranking;
	struct line *lines; /* One for each row. */
	/* For each row, the last visit to a sample that counted or showed it. Apart from `lines`,
	 * these stay in the CPU's cache. */
	uint32_t *last_counted, *last_shown;
	uint32_t visit;
	uint32_t *row_of; /* These three, for each location. */
	uint8_t *traits, *owners;
	ARRAY(uint32_t) shown; /* The rows of one sample that are shown, each once, root first. */
	uint32_t leaf_row, library_function;
};

static void cast_vote(struct vote *vote, uint32_t candidate, double weight)
{
	vote->lead += vote->candidate == candidate ? weight : -weight;
	if (vote->lead < 0)
		*vote = (struct vote){ candidate, -vote->lead };
}

/* Fills in what `folder` holds about one sample, which has frames. */
static void read_stack(struct folder *folder, const struct sample *sample)
{
	uint32_t depth = depth_without_start_up(sample, folder->traits);
	uint8_t best = best_owner(sample, depth, folder->traits, folder->owners);

	folder->shown.count = 0;
	folder->visit++;
	uint32_t leaf_level = 0, innermost = 0;
	while (innermost + 1 < depth && folder->owners[sample->stack[innermost]] < best)
		innermost++;
	for (uint32_t level = depth; level-- > 0;) {
		uint32_t location = sample->stack[level], row = folder->row_of[location];
		if (folder->owners[location] < best ||
		    (level > 0 && folder->traits[location] & FRAME_MARKER))
			continue;
		/* A ladder of addresses tells nothing. */
		if (folder->traits[location] & FRAME_UNNAMED &&
		    (folder->shown.count || level != innermost))
			continue;
		if (folder->last_shown[row] != folder->visit)
			ARRAY_PUSH(folder->shown, row);
		folder->last_shown[row] = folder->visit;
		leaf_level = level;
	}
	const uint32_t *leaf = &sample->stack[leaf_level];
	folder->leaf_row = folder->row_of[*leaf];
	folder->library_function = leaf_level && folder->owners[leaf[-1]] != OWNER_EVALUATOR
					   ? folder->profile->locations.items[leaf[-1]].function
					   : NONE;
}

static double weight_of(const struct folder *folder, const struct sample *sample)
{
	return fmax(fabs((double)sample->values[folder->metric->type]),
		    metric_shows(folder->metric, sample));
}

static uint32_t next_shown(const struct folder *folder, size_t index)
{
	return index + 1 < folder->shown.count ? folder->shown.items[index + 1] : NONE;
}

static void add_sample(struct folder *folder, const struct sample *sample)
{
	double weight = weight_of(folder, sample);
	read_stack(folder, sample);
	for (uint32_t level = 0; level < sample->depth; level++) {
		uint32_t row = folder->row_of[sample->stack[level]];
		bool has_given_way = folder->traits[sample->stack[level]] & FRAME_UNNAMED &&
				     folder->last_shown[row] != folder->visit;
		if (has_given_way || folder->last_counted[row] == folder->visit)
			continue;
		folder->last_counted[row] = folder->visit;
		folder->lines[row].weight += weight;
		row_add_sample(&folder->ranking.rows.items[row], folder->metric, sample,
			       row == folder->leaf_row);
	}
	ranking_add_calls(&folder->ranking, folder->row_of, GROUP_BY_LINE, folder->metric, sample);
	for (size_t i = 0; i < folder->shown.count; i++) {
		struct line *line = &folder->lines[folder->shown.items[i]];
		line->shown_weight += weight;
		cast_vote(&line->callee, next_shown(folder, i), weight);
	}
	folder->lines[folder->leaf_row].self_weight += weight;
	cast_vote(&folder->lines[folder->leaf_row].library, folder->library_function, weight);
}

static void count_votes(struct folder *folder, const struct sample *sample)
{
	double weight = weight_of(folder, sample);
	read_stack(folder, sample);
	for (size_t i = 0; i < folder->shown.count; i++) {
		struct line *line = &folder->lines[folder->shown.items[i]];
		if (line->callee.candidate == next_shown(folder, i))
			line->shared_weight += weight;
	}
	struct line *leaf = &folder->lines[folder->leaf_row];
	if (leaf->library.candidate == folder->library_function)
		leaf->library_weight += weight;
}

/* The row to which this one passes its samples, or NONE. */
static uint32_t next_in_chain(const struct folder *folder, uint32_t row)
{
	const struct line *line = &folder->lines[row];
	uint32_t next = line->callee.candidate;
	bool is_same = next != NONE && line->shared_weight > 0 &&
		       line->self_weight <= KEPT * line->weight &&
		       line->shared_weight >= PASSED * line->weight &&
		       line->shared_weight >= OWED * folder->lines[next].weight;
	return is_same ? next : NONE;
}

static int telling_rank(const struct folder *folder, uint32_t index)
{
	const struct row *row = &folder->ranking.rows.items[index];
	return row->line ? 2 : !(folder->traits[row->location] & (FRAME_UNNAMED | FRAME_MARKER));
}

static void clear_row(struct row *row)
{
	row->total = row->self = 0;
	row->calls = (struct call_count){ 0 };
}

/* The innermost line does the work, waits, or is where the time fans out; the others only lead
 * there. Returns the row that starts the next chain, if small losses added up to a real one. */
static uint32_t fold_chain(struct folder *folder, uint32_t first)
{
	struct row *rows = folder->ranking.rows.items;
	double least = LEFT * folder->lines[first].weight;
	uint32_t named = first, end = first, length = 0;
	do {
		if (telling_rank(folder, end) >= telling_rank(folder, named))
			named = end;
		end = next_in_chain(folder, end);
		length++;
	} while (end != NONE && folder->lines[end].weight >= least);

	rows[named].folded = length - 1;
	rows[named].via = named != first ? rows[first].function : NULL;
	bool is_below = false;
	for (uint32_t row = first; row != end; row = next_in_chain(folder, row)) {
		if (is_below)
			rows[named].self =
				MIN(rows[named].self + rows[row].self, rows[named].total);
		if (row != named)
			clear_row(&rows[row]);
		is_below |= row == named;
	}
	return end;
}

static void fold_chains(struct folder *folder)
{
	size_t count = folder->ranking.rows.count;
	for (size_t i = 0; i < count; i++)
		if (next_in_chain(folder, i) != NONE)
			folder->lines[next_in_chain(folder, i)].is_passed_to = true;
	for (size_t i = 0; i < count; i++)
		for (uint32_t row = folder->lines[i].is_passed_to ? NONE : i; row != NONE;)
			row = fold_chain(folder, row);
}

static void give_way(struct folder *folder)
{
	for (size_t i = 0; i < folder->ranking.rows.count; i++) {
		const struct line *line = &folder->lines[i];
		struct row *row = &folder->ranking.rows.items[i];
		if (2 * line->shown_weight < line->weight ||
		    folder->traits[row->location] & FRAME_STARTS_MAIN)
			clear_row(row);
		if (line->library.candidate != NONE && 2 * line->library_weight > line->weight)
			row->into = folder->profile->functions.items[line->library.candidate].name;
	}
}

struct ranking sites_compute(const struct profile *profile, const struct metric *metric,
			     enum ordering ordering)
{
	AUTO_FREE uint8_t *traits = frame_traits(profile), *owners = frame_owners(profile);
	struct folder folder = { profile, metric, .traits = traits, .owners = owners };
	AUTO_FREE uint32_t *row_of = ranking_group_frames(&folder.ranking, profile, GROUP_BY_LINE);
	AUTO_FREE struct line *lines = xcalloc(folder.ranking.rows.count, sizeof *lines);
	folder.row_of = row_of;
	folder.lines = lines;
	AUTO_FREE uint32_t *visits = xcalloc(2 * folder.ranking.rows.count, sizeof *visits);
	folder.last_counted = visits;
	folder.last_shown = visits + folder.ranking.rows.count;

	ARRAY_FOREACH(sample, profile->samples)
		if (sample->depth)
			add_sample(&folder, sample);
	ARRAY_FOREACH(sample, profile->samples)
		if (sample->depth)
			count_votes(&folder, sample);
	give_way(&folder);
	if (ordering == ORDER_BY_TOTAL)
		fold_chains(&folder);
	free(folder.shown.items);
	ranking_finish(&folder.ranking, ordering);
	return folder.ranking;
}

bool *sites_mark_samples(const struct profile *profile, const struct row *sites, size_t count)
{
	AUTO(ranking_free) struct ranking lines = { 0 };
	AUTO_FREE uint32_t *row_of = ranking_group_frames(&lines, profile, GROUP_BY_LINE);
	AUTO_FREE bool *is_site = xcalloc(lines.rows.count, sizeof *is_site);
	for (size_t i = 0; i < count; i++)
		is_site[row_of[sites[i].location]] = true;

	bool *holds = xcalloc(profile->samples.count, sizeof *holds);
	for (size_t i = 0; i < profile->samples.count; i++) {
		const struct sample *sample = &profile->samples.items[i];
		for (uint32_t level = 0; level < sample->depth && !holds[i]; level++)
			holds[i] = is_site[row_of[sample->stack[level]]];
	}
	return holds;
}
