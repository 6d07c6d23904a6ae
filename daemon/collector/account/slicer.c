#include "daemon/collector/account/slicer.h"

/* A lag of more than so many periods is time that nothing accounts for yet. */
enum { LONGEST_LAG = 3 };
/* A wait for a CPU is a usual one up to so many periods, or so many times a tick's share. */
enum { USUAL_WAIT_PERIODS = 8, USUAL_WAIT_SHARES = 3 };

typedef ARRAY(struct portion) portion_list;

static portion_list seen, unseen;
static size_t next_unseen;

void slicer_add(struct portion portion)
{
	if (portion.length_ns > 0 &&
	    (portion.kind == PORTION_SEEN || portion.kind == PORTION_BEFORE_WAIT))
		ARRAY_PUSH(seen, portion);
	else if (portion.length_ns > 0 && portion.row)
		ARRAY_PUSH(unseen, portion);
}

/* A wait may be known to have ended only from a tick, which it then comes before. */
static int64_t order_of(const struct portion *portion)
{
	return portion->flags & SLICE_ONE_WAIT || portion->kind == PORTION_BEFORE_WAIT
		       ? portion->end.start_ns
		       : portion->end.end_ns;
}

/* By insertion, which is stable. There are two or three ordered parts, of a few dozen each. */
static void sort(portion_list *list)
{
	for (size_t i = 1; i < list->count; i++) {
		struct portion portion = list->items[i];
		size_t at = i;
		for (; at > 0 && order_of(&list->items[at - 1]) > order_of(&portion); at--)
			list->items[at] = list->items[at - 1];
		list->items[at] = portion;
	}
}

static void add_slice(struct slicer *slicer, const struct portion *portion, int64_t end_ns)
{
	if (end_ns <= slicer->cursor_ns)
		return;
	if (portion->row)
		row_timeline_add(
			slicer->timeline, portion->row,
			(struct slice){
				{ slicer->cursor_ns, end_ns }, 0, portion->flags, portion->waker });
	if (portion->row && portion->wait) {
		slicer->wait = portion->wait;
		slicer->wait_slice = row_timeline_last(slicer->timeline);
	}
	slicer->cursor_ns = end_ns;
}

/* What was not seen is mostly microseconds. A row saves those up until they are worth a slice. */
static bool is_worth_a_slice(struct portion *portion, int64_t least_ns)
{
	if (!portion->row)
		return false;
	portion->length_ns = add_saturating(portion->length_ns, portion->row->unplaced_ns);
	portion->row->unplaced_ns = portion->length_ns < least_ns ? portion->length_ns : 0;
	return !portion->row->unplaced_ns;
}

static void gather_crumbs(const struct slicer *slicer)
{
	int64_t total_ns = 0;
	ARRAY_FOREACH(portion, unseen)
		total_ns = add_saturating(total_ns, portion->length_ns);
	int64_t least_ns = slicer->period_ns / (total_ns > 2 * slicer->period_ns ? 8 : 2);
	size_t kept = 0;
	ARRAY_FOREACH(portion, unseen)
		if (is_worth_a_slice(portion, least_ns))
			unseen.items[kept++] = *portion;
	unseen.count = kept;

	kept = 0;
	for (size_t i = 0; i < seen.count; i++) {
		struct portion *portion = &seen.items[i];
		bool has_room = i + 1 < seen.count && !(portion[1].flags & SLICE_CONTINUES);
		if (portion->kind == PORTION_SEEN ||
		    is_worth_a_slice(portion, has_room ? slicer->period_ns / 2 : INT64_MAX))
			seen.items[kept++] = *portion;
	}
	seen.count = kept;
}

static void pair_ticks_with_waits(void)
{
	size_t at = 0;
	ARRAY_FOREACH(wait, unseen) {
		if (wait->kind != PORTION_PREEMPTED)
			continue;
		while (at < seen.count &&
		       (seen.items[at].flags || order_of(&seen.items[at]) < order_of(wait)))
			at++;
		if (at == seen.count || !seen.items[at].row ||
		    seen.items[at].row->key.stack != wait->row->key.stack)
			continue;
		seen.items[at].preempted = wait->row;
		seen.items[at++].preempted_ns = wait->length_ns;
	}
}

/* A usual wait for a CPU gets the stack of the tick that ends it, which is likeliest and packs
 * best. A long one has the shares of many ticks, as in the sums. */
static void fill_usual_wait(struct slicer *slicer, int64_t until_ns, const struct portion *tick)
{
	int64_t room_ns = until_ns - slicer->cursor_ns, taken_ns = 0;
	if (!tick || !tick->preempted ||
	    (room_ns > USUAL_WAIT_PERIODS * slicer->period_ns &&
	     room_ns / USUAL_WAIT_SHARES > tick->preempted_ns))
		return;
	while (next_unseen < unseen.count && unseen.items[next_unseen].kind == PORTION_PREEMPTED &&
	       taken_ns < room_ns) {
		struct portion *portion = &unseen.items[next_unseen];
		int64_t length_ns = MIN(portion->length_ns, room_ns - taken_ns);
		taken_ns += length_ns;
		portion->length_ns -= length_ns;
		next_unseen += !portion->length_ns;
	}
	add_slice(slicer, &(struct portion){ .row = tick->preempted },
		  slicer->cursor_ns + taken_ns);
}

/* `next` is the portion beside the room, or NULL. */
static void fill(struct slicer *slicer, int64_t until_ns, const struct portion *next)
{
	int64_t least_ns = slicer->period_ns / 2;
	while (next_unseen < unseen.count && until_ns - slicer->cursor_ns > least_ns) {
		int64_t before_ns = slicer->cursor_ns;
		fill_usual_wait(slicer, until_ns, next);
		if (slicer->cursor_ns > before_ns)
			continue;
		struct portion *portion = &unseen.items[next_unseen];
		int64_t room_ns = until_ns - slicer->cursor_ns,
			length_ns = portion->length_ns - least_ns < room_ns ? portion->length_ns
									    : room_ns;
		add_slice(slicer, portion, slicer->cursor_ns + length_ns);
		portion->length_ns -= length_ns;
		next_unseen += !portion->length_ns;
	}
}

static int64_t slack_of(const struct slicer *slicer)
{
	return MAX(slicer->period_ns, MILLISECOND_NS);
}

static int64_t middle_of(struct interval interval)
{
	return interval.start_ns + interval_length(interval) / 2;
}

static void place(struct slicer *slicer, const struct portion *portion)
{
	int64_t slack_ns = slack_of(slicer),
		end_ns = add_saturating(slicer->cursor_ns, portion->length_ns),
		lag_ns = portion->end.start_ns - slack_ns - end_ns;
	if (lag_ns > 0 && slicer->has_wall &&
	    (lag_ns <= LONGEST_LAG * slack_ns || portion->flags & SLICE_CONTINUES)) {
		end_ns += lag_ns;
	} else if (lag_ns > 0) {
		end_ns = middle_of(portion->end);
		slicer->cursor_ns = end_ns - portion->length_ns;
	}
	add_slice(slicer, portion, MIN(end_ns, portion->end.end_ns + slack_ns));
}

static void end_waits_at_ticks(void)
{
	for (size_t i = 1; i < seen.count; i++) {
		struct portion *wait = &seen.items[i - 1], *next = &seen.items[i];
		if (wait->flags & SLICE_ONE_WAIT && !next->flags && next->kind == PORTION_SEEN &&
		    next->end.end_ns <= wait->end.end_ns)
			wait->end.start_ns = wait->end.end_ns =
				MAX(wait->end.start_ns, next->end.end_ns - next->length_ns);
	}
}

void slicer_close(struct slicer *slicer, int64_t now_ns)
{
	slicer->timeline->period_ns = MAX(slicer->timeline->period_ns, slicer->period_ns);
	sort(&seen);
	sort(&unseen);
	pair_ticks_with_waits();
	gather_crumbs(slicer);
	end_waits_at_ticks();
	/* Nothing may come between a wait that is under way and its next part. */
	size_t last_chance = seen.count;
	bool ends_waiting = seen.count && seen.items[seen.count - 1].flags & SLICE_ONE_WAIT;
	while (ends_waiting && last_chance && seen.items[--last_chance].flags & SLICE_CONTINUES)
		;
	for (size_t i = 0; i < seen.count; i++) {
		const struct portion *portion = &seen.items[i];
		if (portion->kind == PORTION_BEFORE_WAIT) {
			add_slice(slicer, portion,
				  MIN(add_saturating(slicer->cursor_ns, portion->length_ns),
				      portion->end.end_ns));
			continue;
		}
		if (!(portion->flags & SLICE_CONTINUES))
			fill(slicer,
			     middle_of(portion->end) - MIN(portion->length_ns, now_ns) +
				     (i == last_chance ? slack_of(slicer) : 0),
			     portion);
		place(slicer, portion);
	}
	if (!ends_waiting)
		fill(slicer, now_ns, seen.count ? &seen.items[seen.count - 1] : NULL);
	for (; next_unseen < unseen.count; next_unseen++)
		unseen.items[next_unseen].row->unplaced_ns =
			MIN(unseen.items[next_unseen].length_ns, slack_of(slicer));
	seen.count = unseen.count = next_unseen = 0;
}
