#include "daemon/collector/account/account.h"

#include "common/protocol/markers.h"
#include "daemon/collector/aggregate/state.h"

enum {
	/* All in periods. A thread's CPU time is its own to reckon once there is enough to be sure
	 * of ticks, or the thread has lived so long that its total must be right. */
	ENOUGH_CPU = 4,
	LONG_LIFE = 90,
	ENOUGH_LIFE_FOR_WALL = 10,
	BRIEF_SLEEP_POLLS = 3,
	/* So many periods may pass between samples by chance. */
	CHANCE_PERIODS = 8,
	MAX_SCALE = 3, /* Load can make the ticks miss so much, but no more. */
	AS_THEY_ARE = INT32_MIN,
};
#define STALE_CLOCK_NS (10 * MILLISECOND_NS)  /* The slowest kernel tick. */
#define UNTIL_WOKEN_NS (150 * MILLISECOND_NS) /* A starved thread may compute so long unseen. */

enum kind { ON_CPU, BLOCKED, WOKEN };

static enum kind kind_of(const struct entry *entry)
{
	return state_uses_cpu(entry->state)	? ON_CPU
	       : entry->state == STATE_RUNNABLE ? WOKEN
						: BLOCKED;
}

static void hold(const struct entry *entry)
{
	stack_hold(entry->stack);
	label_set_hold(entry->labels);
	wait_tags_hold(&entry->tags);
}

static void release(const struct entry *entry)
{
	stack_release(entry->stack);
	label_set_release(entry->labels);
	wait_tags_release(&entry->tags);
}

static void remember(struct entry *last, struct entry entry)
{
	hold(&entry);
	release(last);
	*last = entry;
}

static bool is_sample(const struct entry *last)
{
	return last->stack || last->is_paused;
}

static bool are_alike(const struct entry *a, const struct entry *b)
{
	return a->stack == b->stack && a->labels == b->labels && a->state == b->state &&
	       memcmp(&a->tags, &b->tags, sizeof a->tags) == 0 &&
	       memcmp(a->name, b->name, sizeof a->name) == 0;
}

/* Time for the same stack, under the same name. */
static struct entry like(const struct entry *model, int state, int64_t count, int64_t time_ns)
{
	struct entry entry = *model;
	entry.state = state;
	entry.count = count;
	entry.time_ns = time_ns;
	if (state != model->state) {
		entry.flags = entry.wait = entry.waker = 0;
		entry.tags.awaited = NULL;
	}
	return entry;
}

static void give_name(const struct account *account, struct entry *entry)
{
	if (!account->is_renamed_often)
		memset(entry->name, 0, sizeof entry->name);
	else if (!entry->name[0])
		memcpy(entry->name, account->key.thread, sizeof entry->name);
}

void account_keep_names(struct account *account)
{
	if (account->is_renamed_often)
		return;
	account->is_renamed_often = true;
	ARRAY_FOREACH(entry, account->entries)
		give_name(account, entry);
}

void account_add(struct account *account, struct entry sample)
{
	struct entry *entry = &sample;
	give_name(account, entry);
	account->recording->samples += entry->count;
	if (kind_of(entry) != WOKEN)
		remember(kind_of(entry) == ON_CPU ? &account->last_on_cpu : &account->last_blocked,
			 sample);
	struct entry *last =
		account->entries.count ? &account->entries.items[account->entries.count - 1] : NULL;
	if (last && are_alike(last, entry) && !(last->flags & SLICE_COARSE) &&
	    (entry->flags & SLICE_CONTINUES || kind_of(entry) == WOKEN)) {
		last->count += entry->count;
		last->time_ns += entry->time_ns;
		last->end = entry->end;
		last->waker = entry->waker;
		return;
	}
	hold(entry);
	ARRAY_PUSH(account->entries, *entry);
}

void account_set_waker(struct account *account, uint32_t wait, uint32_t waker)
{
	ARRAY_FOREACH(entry, account->entries)
		if (entry->wait == wait)
			entry->waker = waker;
	if (account->last_blocked.wait == wait)
		account->last_blocked.waker = waker;
	if (account->slicer.wait == wait)
		row_timeline_set_waker(&account->recording->timeline, account->slicer.wait_slice,
				       waker);
}

void account_note_held(struct account *account, struct wait_object *lock)
{
	for (size_t i = account->entries.count; i-- > 0;) {
		if (account->entries.items[i].count) {
			wait_tags_add_held(&account->entries.items[i].tags, lock);
			return;
		}
	}
}

void account_shorten_sleep(struct account *account, int64_t time_ns)
{
	for (size_t i = account->entries.count; time_ns > 0 && i-- > 0;) {
		struct entry *entry = &account->entries.items[i];
		if (kind_of(entry) != BLOCKED || entry->stack != account->last_blocked.stack)
			return;
		/* A poll's own moment stays. */
		int64_t taken_ns = MIN(
			time_ns, MAX(0, entry->time_ns - (entry->count ? account->period_ns : 0)));
		entry->time_ns -= taken_ns;
		time_ns -= taken_ns;
	}
}

void account_add_waits(struct account *account, int64_t after_waking_ns, int64_t preempted_ns)
{
	struct entry wait = like(&account->last_blocked, STATE_RUNNABLE, 0, after_waking_ns);
	if (after_waking_ns > 0 && is_sample(&wait))
		account_add(account, wait);
	else
		preempted_ns += after_waking_ns;
	account->preempted_ns += preempted_ns;
}

static struct row_key key_for(const struct account *account, const struct entry *entry)
{
	struct row_key key = account->key;
	key.stack = entry->stack;
	key.labels = entry->labels;
	key.tags = entry->tags;
	key.state = entry->state;
	if (entry->name[0])
		memcpy(key.thread, entry->name, sizeof key.thread);
	return key;
}

static struct interval extent_of(const struct entry *entry)
{
	return (struct interval){ MAX(entry->end.start_ns - entry->time_ns, 0), entry->end.end_ns };
}

struct row *account_record(const struct account *account, struct entry entry)
{
	struct row_key key = key_for(account, &entry);
	return recording_add_row(account->recording, &key,
				 time_values(entry.state, entry.count, entry.time_ns),
				 extent_of(&entry));
}

static void lay_out(enum portion_kind kind, const struct entry *entry, struct row *row)
{
	/* What a poll stands for beyond its moment fills the room around the ticks. */
	kind = kind == PORTION_SEEN && entry->flags & SLICE_COARSE ? PORTION_UNSEEN : kind;
	slicer_add((struct portion){ kind, row, entry->time_ns, entry->end, entry->flags,
				     entry->wait, entry->waker, NULL, 0 });
}

static void emit(struct account *account, struct entry entry, enum portion_kind kind)
{
	*(state_uses_cpu(entry.state) ? &account->emitted_cpu_ns : &account->emitted_off_cpu_ns) +=
		entry.time_ns;
	lay_out(kind, &entry, account_record(account, entry));
}

static void hand_to_short_threads(struct account *account, enum kind kind,
				  struct short_thread_time time)
{
	struct recording *recording = account->recording;
	ARRAY_FOREACH(entry, account->entries) {
		struct row_key key = key_for(account, entry);
		if (kind_of(entry) != kind)
			continue;
		short_threads_add_sample(&recording->short_threads, &key, entry->count,
					 entry->time_ns, extent_of(entry));
		/* Its row gets its values when the group is weighed. */
		lay_out(PORTION_SEEN, entry,
			key.stack ? rows_find_or_add(&recording->rows, &key) : NULL);
	}
	time.when = account->batch;
	time.poll_ns = account->widest_poll_ns;
	short_threads_add_time(&recording->short_threads, &account->key, time, account->period_ns);
	account->emitted_cpu_ns += time.cpu_ns;
	account->emitted_off_cpu_ns +=
		time.runnable_ns + time.blocked_ns + time.plain.time_ns + time.mixed.time_ns;
	recording->changes++;
}

static void emit_marker(struct account *account, const char *marker, int state, int64_t time_ns)
{
	if (time_ns <= 0)
		return;
	AUTO_STACK struct stack *stack = stack_of_marker(marker);
	emit(account, entry_of(stack, state, 0, time_ns, account->batch), PORTION_UNSEEN);
}

static int64_t spacing_ns(const struct account *account, int state)
{
	return state == STATE_BLOCKED ? MAX(account->period_ns, account->poll_ns)
				      : account->period_ns;
}

/* The stretch after the last sample is taken to be like it, unless it is too long for that. */
static void emit_tail(struct account *account, const struct entry *last, int state, int64_t time_ns,
		      const char *marker)
{
	if (!is_sample(last) || time_ns <= 0 ||
	    time_ns > (account->widest_poll_ns ? CHANCE_PERIODS : 2) * spacing_ns(account, state)) {
		emit_marker(account, marker, state, time_ns);
		return;
	}
	struct entry tail = like(last, state == STATE_RUNNABLE ? state : last->state, 0, time_ns);
	tail.end = moment(account->batch.end_ns);
	tail.flags = time_ns > 2 * account->period_ns ? SLICE_COARSE : 0;
	emit(account, tail, PORTION_UNSEEN);
}

static int64_t nominal_ns(const struct account *account, enum kind kind)
{
	int64_t sum = 0;
	ARRAY_FOREACH(entry, account->entries)
		sum += kind_of(entry) == kind ? entry->time_ns : 0;
	return sum;
}

/* Rare polls may be given far more time than they saw, which must not pass for one long wait. */
static int64_t emit_unproven(struct account *account, const struct entry *entry, int64_t share_ns)
{
	struct entry rest = like(entry, entry->state, 0, share_ns - entry->time_ns);
	if (!account->widest_poll_ns || entry->flags & SLICE_COARSE ||
	    rest.time_ns <= account->period_ns)
		return 0;
	rest.flags = SLICE_COARSE;
	emit(account, rest, PORTION_UNSEEN);
	return rest.time_ns;
}

/* Emits the entries of one kind so that they add up to `time_ns`: AS_THEY_ARE, or else as the
 * stacks for time in another state. */
static void spread(struct account *account, enum kind kind, int64_t time_ns, int state)
{
	int64_t weight_left = nominal_ns(account, kind);
	enum portion_kind portion = kind == WOKEN	   ? PORTION_UNSEEN
				    : state == AS_THEY_ARE ? PORTION_SEEN
				    : kind == ON_CPU	   ? PORTION_PREEMPTED
							   : PORTION_BEFORE_WAIT;
	ARRAY_FOREACH(entry, account->entries) {
		if (kind_of(entry) != kind)
			continue;
		int64_t share = take_share(&time_ns, &weight_left, entry->time_ns);
		if (kind == BLOCKED && state == AS_THEY_ARE)
			share -= emit_unproven(account, entry, share);
		emit(account,
		     like(entry, state == AS_THEY_ARE ? entry->state : state,
			  state == AS_THEY_ARE ? entry->count : 0, share),
		     portion);
	}
}

static int64_t chance_ns(const struct account *account, int state)
{
	return MAX(CHANCE_PERIODS * spacing_ns(account, state), 2 * STALE_CLOCK_NS);
}

/* Whether samples of that nominal weight can stand for the time that is due. */
static bool is_explained(const struct account *account, int state, int64_t due, int64_t nominal)
{
	return due <= MAX_SCALE * nominal + chance_ns(account, state);
}

static bool reckons_own_cpu(const struct account *account, const struct totals *totals)
{
	return totals->cpu_ns >= MAX(ENOUGH_CPU * account->period_ns, STALE_CLOCK_NS) ||
	       totals->life_ns >= LONG_LIFE * account->period_ns;
}

/* Going to sleep and waking up is charged to a thread, but no tick falls in most of it: interrupts
 * are off, or the CPU is still leaving its idle state. So what the ticks have missed goes to the
 * sleeps, as far as their number can account for it. Returns how much that is. */
static int64_t charge_sleeps(struct account *account, const struct totals *totals, int64_t due)
{
	if (totals->sleeps <= 0 || nominal_ns(account, BLOCKED) == 0)
		return 0;
	int64_t missed = totals->cpu_ns - account->ticked_ns - account->sleeping_cost_ns;
	int64_t cost = MAX(0, MIN(MIN(missed, due), totals->sleeps * totals->cost_of_sleep_ns));
	spread(account, BLOCKED, cost, STATE_RUNNING_SYSTEM_CALL);
	account->sleeping_cost_ns += cost;
	return cost;
}

static void reconcile_cpu(struct account *account, const struct totals *totals,
			  enum reconcile_reason reason)
{
	int64_t nominal = nominal_ns(account, ON_CPU),
		due = MAX(0, totals->cpu_ns - account->emitted_cpu_ns);
	account->ticked_ns += nominal;
	int64_t start_up_ns = account->start_up_ns;
	account->start_up_ns = 0;
	if (!reckons_own_cpu(account, totals)) {
		hand_to_short_threads(
			account, ON_CPU,
			(struct short_thread_time){ .start_up_ns = start_up_ns, .cpu_ns = due });
		return;
	}
	AUTO_STACK struct stack *start_up = stack_of_marker(MARKER_START_UP);
	account_record(account, entry_of(start_up, STATE_COMPUTING, 0, start_up_ns,
					 moment(account->batch.start_ns)));
	due -= charge_sleeps(account, totals, due);
	bool explained = is_explained(account, STATE_COMPUTING,
				      due - (account->is_starved ? UNTIL_WOKEN_NS : 0), nominal);
	int64_t given = nominal == 0 ? 0 : explained ? due : nominal;
	spread(account, ON_CPU, given, AS_THEY_ARE);

	/* A long system call gets its tick when it returns. Once ticks have come twice without
	 * making up for the time, none will. */
	bool hopeless = !explained && (reason == RECONCILE_FOR_FILE ||
				       (nominal > 0 && account->cpu_was_unexplained));
	if (reason == RECONCILE_FINAL || hopeless)
		emit_tail(account, &account->last_on_cpu, STATE_COMPUTING, due - given,
			  MARKER_NOT_SAMPLED);
	account->cpu_was_unexplained =
		!explained && !hopeless && (nominal > 0 || account->cpu_was_unexplained);
}

static void reconcile_brief_off_cpu(struct account *account, const struct totals *totals)
{
	int64_t due = MAX(0, totals->life_ns - totals->cpu_ns - account->emitted_off_cpu_ns);
	bool is_counted = totals->sleeps > 0 && totals->preemptions >= 0 && !account->lacks_stacks;
	struct short_thread_time time = { .runnable_ns =
						  totals->sleeps == 0 ? due
						  : is_counted	      ? 0
							       : MIN(account->preempted_ns, due) };
	account->preempted_ns = 0;
	due -= time.runnable_ns;
	if (account->lacks_stacks)
		emit_marker(account, MARKER_NO_STACK, STATE_BLOCKED, due);
	else if (is_counted)
		*(totals->preemptions ? &time.mixed : &time.plain) =
			(struct off_cpu){ due, totals->sleeps, totals->preemptions };
	else
		time.blocked_ns = due;
	if (reckons_own_cpu(account, totals) && nominal_ns(account, ON_CPU) > 0) {
		spread(account, ON_CPU, time.runnable_ns, STATE_RUNNABLE);
		time.runnable_ns = 0;
	}
	hand_to_short_threads(account, BLOCKED, time);
}

/* Polls miss such sleeps in some threads and catch them in others. If each thread kept to its own
 * clock, the first would lose their stacks and the second would not make up for it. */
static bool has_slept_briefly(const struct account *account, const struct totals *totals,
			      int64_t due)
{
	return totals->life_ns < LONG_LIFE * account->period_ns && !account->lacks_stacks &&
	       due < BRIEF_SLEEP_POLLS * spacing_ns(account, STATE_BLOCKED);
}

/* The same holds for a thread that has lived for only a few of the budget's spacings. */
static bool has_few_polls(const struct account *account, const struct totals *totals)
{
	return account->has_wall && !account->lacks_stacks &&
	       totals->life_ns < BRIEF_SLEEP_POLLS * account->widest_poll_ns;
}

static void reconcile_off_cpu(struct account *account, const struct totals *totals,
			      enum reconcile_reason reason)
{
	bool final = reason == RECONCILE_FINAL, has_ticks = nominal_ns(account, ON_CPU) > 0;
	int64_t doubt = totals->is_running && !final ? STALE_CLOCK_NS : 0;
	int64_t due = MAX(0, totals->life_ns - totals->cpu_ns - account->emitted_off_cpu_ns);
	int64_t woken = MIN(due, nominal_ns(account, WOKEN));
	spread(account, WOKEN, woken, AS_THEY_ARE);
	due -= woken;

	/* A thread that never slept can only have lost its CPU, if not to another thread then to
	 * the hypervisor, which the scheduler's figures leave out. */
	bool was_seen_blocked = nominal_ns(account, BLOCKED) > 0;
	if (totals->sleeps == 0 && !was_seen_blocked)
		account->preempted_ns = MAX(account->preempted_ns, due - doubt);
	int64_t preempted = MIN(due, account->preempted_ns);
	due -= preempted;
	account->preempted_ns = 0;
	if (has_ticks)
		spread(account, ON_CPU, preempted, STATE_RUNNABLE);
	else if (final ||
		 (reason == RECONCILE_FOR_FILE && preempted > chance_ns(account, STATE_RUNNABLE)))
		emit_tail(account, &account->last_on_cpu, STATE_RUNNABLE, preempted,
			  MARKER_NOT_SAMPLED);
	else
		account->preempted_ns = preempted;

	/* While no tick comes and nothing is seen, the time may yet turn out to be a wait for a
	 * CPU or, where the CPU clock cannot be read, a long system call. */
	bool may_wait = reason == RECONCILE_ROUTINE && !has_ticks;
	const char *marker = account->lacks_stacks ? MARKER_NO_STACK : MARKER_NOT_SAMPLED;
	if ((final && has_slept_briefly(account, totals, due)) || has_few_polls(account, totals)) {
		hand_to_short_threads(account, BLOCKED,
				      (struct short_thread_time){ .blocked_ns = due });
	} else if (was_seen_blocked) {
		int64_t nominal = nominal_ns(account, BLOCKED);
		due = MAX(due - doubt, MIN(due, nominal));
		int64_t given = is_explained(account, STATE_BLOCKED, due, nominal) ? due : nominal;
		spread(account, BLOCKED, given, AS_THEY_ARE);
		emit_marker(account, marker, STATE_BLOCKED, due - given);
	} else if (final || (reason == RECONCILE_FOR_FILE && account->widest_poll_ns &&
			     totals->sleeps != 0)) {
		emit_tail(account, &account->last_blocked, STATE_BLOCKED, due, marker);
	} else if (due - doubt > chance_ns(account, STATE_BLOCKED) && !may_wait) {
		emit_marker(account, marker, STATE_BLOCKED, due - doubt);
	}
}

bool account_reconcile(struct account *account, const struct totals *totals,
		       enum reconcile_reason reason)
{
	if (reason == RECONCILE_ROUTINE &&
	    (totals->life_ns < LONG_LIFE * account->period_ns || has_few_polls(account, totals)))
		return false;
	int64_t last_ns = account->batch.end_ns ?: totals->now_ns - totals->life_ns;
	account->batch = (struct interval){ MIN(last_ns, totals->now_ns), totals->now_ns };
	reconcile_cpu(account, totals, reason);
	if (account->has_wall && totals->life_ns < ENOUGH_LIFE_FOR_WALL * account->period_ns)
		reconcile_brief_off_cpu(account, totals);
	else if (account->has_wall)
		reconcile_off_cpu(account, totals, reason);
	account->slicer.timeline = &account->recording->timeline;
	account->slicer.period_ns = account->period_ns;
	account->slicer.has_wall = account->has_wall;
	account->slicer.cursor_ns = account->slicer.cursor_ns ?: last_ns;
	slicer_close(&account->slicer, totals->now_ns);

	ARRAY_FOREACH(entry, account->entries)
		release(entry);
	account->entries.count = 0;
	if (reason == RECONCILE_FINAL) {
		free(account->entries.items);
		account->entries.items = NULL;
		remember(&account->last_on_cpu, (struct entry){ 0 });
		remember(&account->last_blocked, (struct entry){ 0 });
	}
	return true;
}
