/* First the longest run of equal lines that kept their order is paired, as a text diff would do.
 * These are the anchors. What lies in the gaps between them has moved, or was edited. */
#include "analysis/diff/align.h"

#include "common/cleanup.h"

enum { MOST_PAIRS = 16 * 1000 * 1000, CONTEXT = 2 };

#define NO_ANCHOR SIZE_MAX

/* Evidence that two lines are one. Their likeness, from 0 to 1, is added to it. */
static const double same_text = 1, same_gap = 0.4, same_place_in_gap = 0.2, alone_in_gap = 0.2;
static const double enough = 0.7;

static bool have_same_text(const aligned_lines *old, size_t i, const aligned_lines *new, size_t j)
{
	return i < old->count && j < new->count &&
	       old->items[i].print->hash == new->items[j].print->hash;
}

/* Where a text recurs, such as a call, the company that it keeps tells which one is meant. */
static uint32_t worth_as_anchor(const aligned_lines *old, size_t i, const aligned_lines *new,
				size_t j)
{
	if (!have_same_text(old, i, new, j))
		return 0;
	uint32_t worth = old->items[i].is_sampled && new->items[j].is_sampled ? 6 : 2;
	for (size_t step = 1; step <= CONTEXT; step++)
		worth += have_same_text(old, i - step, new, j - step) +
			 have_same_text(old, i + step, new, j + step);
	return worth;
}

static void join(struct aligned_line *old, struct aligned_line *new)
{
	old->partner = new;
	new->partner = old;
}

static void pair_anchors(aligned_lines *old, aligned_lines *new)
{
	/* For each i and j, the most that the lines from there on can be worth. */
	size_t width = new->count + 1;
	AUTO_FREE uint32_t *best = xcalloc((old->count + 1) * width, sizeof *best);
	for (size_t i = old->count; i--;) {
		for (size_t j = new->count; j--;) {
			uint32_t *here = &best[i * width + j];
			*here = MAX(here[1], here[width]);
			*here = MAX(*here, here[width + 1] + worth_as_anchor(old, i, new, j));
		}
	}
	for (size_t i = 0, j = 0; i < old->count && j < new->count;) {
		const uint32_t *here = &best[i * width + j];
		uint32_t worth = worth_as_anchor(old, i, new, j);
		if (worth && *here == here[width + 1] + worth)
			join(&old->items[i++], &new->items[j++]);
		else if (*here == here[width])
			i++;
		else
			j++;
	}
}

/* Beyond a sampled line's neighbours, lines are missing, so distances mean nothing. */
static size_t step_away(size_t distance, const struct aligned_line *line)
{
	if (line->partner)
		return 0;
	return distance < FINGERPRINT_NEIGHBOURS ? distance + 1 : NO_ANCHOR;
}

/* Returns how many sampled lines each gap holds. */
static size_t *measure_gaps(aligned_lines *lines)
{
	size_t *sampled = xcalloc(lines->count + 1, sizeof *sampled);
	size_t gap = 0, distance = NO_ANCHOR;
	ARRAY_FOREACH(line, *lines) {
		line->gap = gap += line->partner != NULL;
		line->from_anchor = distance = step_away(distance, line);
		sampled[gap] += line->is_sampled && !line->partner;
	}
	distance = NO_ANCHOR;
	for (size_t i = lines->count; i--;)
		lines->items[i].to_anchor = distance = step_away(distance, &lines->items[i]);
	return sampled;
}

static double evidence_for(const struct aligned_line *old, const struct aligned_line *new,
			   bool are_alone)
{
	bool both_sampled = old->is_sampled && new->is_sampled;
	double evidence = old->print->hash == new->print->hash ? same_text : 0;
	if (both_sampled && old->print->is_sampled && new->print->is_sampled)
		evidence += sketch_likeness(old->print->sketch, new->print->sketch);
	if (old->gap != new->gap)
		return evidence;
	int same_places = (old->from_anchor == new->from_anchor && old->from_anchor != NO_ANCHOR) +
			  (old->to_anchor == new->to_anchor && old->to_anchor != NO_ANCHOR);
	evidence += same_gap + same_places * same_place_in_gap;
	return evidence + (both_sampled && are_alone && same_places ? alone_in_gap : 0);
}

struct candidate {
	struct aligned_line *old, *new;
	double evidence;
};

static int stronger_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	if (a->evidence != b->evidence)
		return a->evidence < b->evidence ? 1 : -1;
	return (int)(a->old - b->old ?: a->new - b->new);
}

static void pair_the_rest(aligned_lines *old, aligned_lines *new)
{
	AUTO_FREE size_t *old_sampled = measure_gaps(old);
	AUTO_FREE size_t *new_sampled = measure_gaps(new);
	ARRAY(struct candidate) candidates = { 0 };
	ARRAY_FOREACH(a, *old) {
		ARRAY_FOREACH(b, *new) {
			if (a->partner || b->partner || !(a->is_sampled || b->is_sampled))
				continue;
			double evidence = evidence_for(
				a, b, old_sampled[a->gap] == 1 && new_sampled[b->gap] == 1);
			if (evidence >= enough)
				ARRAY_PUSH(candidates, (struct candidate){ a, b, evidence });
		}
	}
	if (candidates.count)
		qsort(candidates.items, candidates.count, sizeof *candidates.items, stronger_first);
	ARRAY_FOREACH(candidate, candidates)
		if (!candidate->old->partner && !candidate->new->partner)
			join(candidate->old, candidate->new);
	free(candidates.items);
}

bool align_lines(aligned_lines *old, aligned_lines *new)
{
	if (old->count * new->count > MOST_PAIRS)
		return false;
	pair_anchors(old, new);
	pair_the_rest(old, new);
	return true;
}
