#include "daemon/collector/account/account.h"

#include "common/protocol/markers.h"
#include "daemon/collector/aggregate/state.h"

enum {
	/* All in periods. A thread's CPU time is its own to reckon once there is enough to be sure
	 * of ticks, or the thread has lived so long that its total must be right. */
	ENOUGH_CPU = 4,
	LONG_LIFE = 90,
	ENOUGH_LIFE_FOR_WALL = 10,
	BRIEF_SLEEP_LOOKS = 3,
	/* So many periods may pass between samples by chance. */
	CHANCE_PERIODS = 8,
	MAX_SCALE = 3, /* Load can make the ticks miss so much, but no more. */
	MERGE_DISTANCE = 8,
	AS_THEY_ARE = INT32_MIN,
};
#define STALE_CLOCK_NS (10 * MILLISECOND_NS)   /* The slowest kernel tick. */
#define UNTIL_NUDGED_NS (150 * MILLISECOND_NS) /* A starved thread may compute so long unseen. */

enum kind { ON_CPU, BLOCKED, WOKEN };

static enum kind kind_of(const struct entry *entry)
{
	return state_uses_cpu(entry->state)	? ON_CPU
	       : entry->state == STATE_RUNNABLE ? WOKEN
						: BLOCKED;
}

static void remember(struct entry *last, const struct entry *entry)
{
	stack_assign(&last->stack, entry->stack);
	last->state = entry->state;
	memcpy(last->name, entry->name, sizeof last->name);
}

/* Time for the same stack, under the same name. */
static struct entry like(const struct entry *model, int state, int64_t count, int64_t time_ns)
{
	struct entry entry = *model;
	entry.state = state;
	entry.count = count;
	entry.time_ns = time_ns;
	return entry;
}

static void give_name(const struct ledger *ledger, struct entry *entry)
{
	if (!ledger->is_renamed_often)
		memset(entry->name, 0, sizeof entry->name);
	else if (!entry->name[0])
		memcpy(entry->name, ledger->key.thread, sizeof entry->name);
}

void ledger_keep_names(struct ledger *ledger)
{
	if (ledger->is_renamed_often)
		return;
	ledger->is_renamed_often = true;
	ARRAY_FOREACH(entry, ledger->entries)
		give_name(ledger, entry);
}

void ledger_add(struct ledger *ledger, const struct entry *sample)
{
	struct entry named = *sample, *entry = &named;
	give_name(ledger, entry);
	ledger->recording->samples += entry->count;
	if (kind_of(entry) != WOKEN)
		remember(kind_of(entry) == ON_CPU ? &ledger->last_on_cpu : &ledger->last_blocked,
			 entry);
	for (size_t back = 1; back <= MIN(ledger->entries.count, MERGE_DISTANCE); back++) {
		struct entry *same = &ledger->entries.items[ledger->entries.count - back];
		if (same->stack == entry->stack && same->state == entry->state &&
		    memcmp(same->name, entry->name, sizeof same->name) == 0) {
			same->count += entry->count;
			same->time_ns += entry->time_ns;
			return;
		}
	}
	stack_hold(entry->stack);
	ARRAY_PUSH(ledger->entries, *entry);
}

void ledger_add_waits(struct ledger *ledger, int64_t after_waking_ns, int64_t preempted_ns)
{
	struct entry wait = like(&ledger->last_blocked, STATE_RUNNABLE, 0, after_waking_ns);
	if (after_waking_ns > 0 && wait.stack)
		ledger_add(ledger, &wait);
	else
		preempted_ns += after_waking_ns;
	ledger->preempted_ns += preempted_ns;
}

static struct row_key key_for(const struct ledger *ledger, const struct entry *entry)
{
	struct row_key key = ledger->key;
	key.stack = entry->stack;
	key.state = entry->state;
	if (entry->name[0])
		memcpy(key.thread, entry->name, sizeof key.thread);
	return key;
}

void ledger_record(const struct ledger *ledger, const struct entry *entry)
{
	struct row_key key = key_for(ledger, entry);
	rows_add(&ledger->recording->rows, &key, entry->count, entry->time_ns);
	ledger->recording->changes++;
}

static void emit(struct ledger *ledger, struct entry entry)
{
	*(state_uses_cpu(entry.state) ? &ledger->emitted_cpu_ns : &ledger->emitted_off_cpu_ns) +=
		entry.time_ns;
	ledger_record(ledger, &entry);
}

static void hand_to_pool(struct ledger *ledger, enum kind kind, struct pooled_time time)
{
	struct recording *recording = ledger->recording;
	ARRAY_FOREACH(entry, ledger->entries) {
		struct row_key key = key_for(ledger, entry);
		if (kind_of(entry) == kind)
			pools_add_sample(&recording->pools, &key, entry->count, entry->time_ns);
	}
	pools_add_time(&recording->pools, &ledger->key, time, ledger->period_ns);
	ledger->emitted_cpu_ns += time.cpu_ns;
	ledger->emitted_off_cpu_ns +=
		time.runnable_ns + time.blocked_ns + time.plain.time_ns + time.mixed.time_ns;
	recording->changes++;
}

static void emit_marker(struct ledger *ledger, const char *marker, int state, int64_t time_ns)
{
	if (time_ns <= 0)
		return;
	AUTO_STACK struct stack *stack = stack_of_marker(marker);
	emit(ledger, (struct entry){ stack, state, 0, time_ns, "" });
}

static int64_t spacing_ns(const struct ledger *ledger, int state)
{
	return state == STATE_BLOCKED ? MAX(ledger->period_ns, ledger->look_ns) : ledger->period_ns;
}

/* The stretch after the last sample is taken to be like it, unless it is too long for that. */
static void emit_tail(struct ledger *ledger, const struct entry *last, int state, int64_t time_ns,
		      const char *marker)
{
	if (last->stack && time_ns > 0 && time_ns <= 2 * spacing_ns(ledger, state))
		emit(ledger, like(last, state == STATE_RUNNABLE ? state : last->state, 0, time_ns));
	else
		emit_marker(ledger, marker, state, time_ns);
}

static int64_t nominal_ns(const struct ledger *ledger, enum kind kind)
{
	int64_t sum = 0;
	ARRAY_FOREACH(entry, ledger->entries)
		sum += kind_of(entry) == kind ? entry->time_ns : 0;
	return sum;
}

/* Emits the entries of one kind so that they add up to `time_ns`: AS_THEY_ARE, or else as the
 * stacks for time in another state. */
static void spread(struct ledger *ledger, enum kind kind, int64_t time_ns, int state)
{
	int64_t weight_left = nominal_ns(ledger, kind);
	ARRAY_FOREACH(entry, ledger->entries) {
		if (kind_of(entry) != kind)
			continue;
		int64_t share = take_share(&time_ns, &weight_left, entry->time_ns);
		emit(ledger, like(entry, state == AS_THEY_ARE ? entry->state : state,
				  state == AS_THEY_ARE ? entry->count : 0, share));
	}
}

static int64_t chance_ns(const struct ledger *ledger, int state)
{
	return MAX(CHANCE_PERIODS * spacing_ns(ledger, state), 2 * STALE_CLOCK_NS);
}

/* Whether samples of that nominal weight can stand for the time that is due. */
static bool is_explained(const struct ledger *ledger, int state, int64_t due, int64_t nominal)
{
	return due <= MAX_SCALE * nominal + chance_ns(ledger, state);
}

static bool reckons_own_cpu(const struct ledger *ledger, const struct totals *totals)
{
	return totals->cpu_ns >= MAX(ENOUGH_CPU * ledger->period_ns, STALE_CLOCK_NS) ||
	       totals->life_ns >= LONG_LIFE * ledger->period_ns;
}

/* Going to sleep and waking up is charged to a thread, but no tick falls in most of it: interrupts
 * are off, or the CPU is still leaving its idle state. So what the ticks have missed goes to the
 * sleeps, as far as their number can account for it. Returns how much that is. */
static int64_t charge_sleeps(struct ledger *ledger, const struct totals *totals, int64_t due)
{
	if (totals->sleeps <= 0 || nominal_ns(ledger, BLOCKED) == 0)
		return 0;
	int64_t missed = totals->cpu_ns - ledger->ticked_ns - ledger->sleeping_cost_ns;
	int64_t cost = MAX(0, MIN(MIN(missed, due), totals->sleeps * totals->cost_of_sleep_ns));
	spread(ledger, BLOCKED, cost, STATE_RUNNING_SYSTEM_CALL);
	ledger->sleeping_cost_ns += cost;
	return cost;
}

static void settle_cpu(struct ledger *ledger, const struct totals *totals,
		       enum settlement settlement)
{
	int64_t nominal = nominal_ns(ledger, ON_CPU),
		due = MAX(0, totals->cpu_ns - ledger->emitted_cpu_ns);
	ledger->ticked_ns += nominal;
	int64_t start_up_ns = ledger->start_up_ns;
	ledger->start_up_ns = 0;
	if (!reckons_own_cpu(ledger, totals)) {
		hand_to_pool(ledger, ON_CPU,
			     (struct pooled_time){ .start_up_ns = start_up_ns, .cpu_ns = due });
		return;
	}
	AUTO_STACK struct stack *start_up = stack_of_marker(MARKER_START_UP);
	ledger_record(ledger, &(struct entry){ start_up, STATE_COMPUTING, 0, start_up_ns, "" });
	due -= charge_sleeps(ledger, totals, due);
	bool explained = is_explained(ledger, STATE_COMPUTING,
				      due - (ledger->is_starved ? UNTIL_NUDGED_NS : 0), nominal);
	int64_t given = nominal == 0 ? 0 : explained ? due : nominal;
	spread(ledger, ON_CPU, given, AS_THEY_ARE);

	/* A long system call gets its tick when it returns. Once ticks have come twice without
	 * making up for the time, none will. */
	bool hopeless = !explained && (settlement == SETTLE_FOR_FILE ||
				       (nominal > 0 && ledger->cpu_was_unexplained));
	if (settlement == SETTLE_FINAL || hopeless)
		emit_tail(ledger, &ledger->last_on_cpu, STATE_COMPUTING, due - given,
			  MARKER_NOT_SAMPLED);
	ledger->cpu_was_unexplained =
		!explained && !hopeless && (nominal > 0 || ledger->cpu_was_unexplained);
}

static void settle_brief_off_cpu(struct ledger *ledger, const struct totals *totals)
{
	int64_t due = MAX(0, totals->life_ns - totals->cpu_ns - ledger->emitted_off_cpu_ns);
	bool is_counted = totals->sleeps > 0 && totals->preemptions >= 0 && !ledger->is_blind;
	struct pooled_time time = { .runnable_ns = totals->sleeps == 0 ? due
						   : is_counted	       ? 0
								: MIN(ledger->preempted_ns, due) };
	ledger->preempted_ns = 0;
	due -= time.runnable_ns;
	if (ledger->is_blind)
		emit_marker(ledger, MARKER_NO_STACK, STATE_BLOCKED, due);
	else if (is_counted)
		*(totals->preemptions ? &time.mixed : &time.plain) =
			(struct absence){ due, totals->sleeps };
	else
		time.blocked_ns = due;
	if (reckons_own_cpu(ledger, totals) && nominal_ns(ledger, ON_CPU) > 0) {
		spread(ledger, ON_CPU, time.runnable_ns, STATE_RUNNABLE);
		time.runnable_ns = 0;
	}
	hand_to_pool(ledger, BLOCKED, time);
}

/* Looks miss such sleeps in some threads and catch them in others. If each thread kept to its own
 * clock, the first would lose their stacks and the second would not make up for it. */
static bool has_slept_briefly(const struct ledger *ledger, const struct totals *totals, int64_t due)
{
	return totals->life_ns < LONG_LIFE * ledger->period_ns && !ledger->is_blind &&
	       due < BRIEF_SLEEP_LOOKS * spacing_ns(ledger, STATE_BLOCKED);
}

static void settle_off_cpu(struct ledger *ledger, const struct totals *totals,
			   enum settlement settlement)
{
	bool final = settlement == SETTLE_FINAL, has_ticks = nominal_ns(ledger, ON_CPU) > 0;
	int64_t doubt = totals->is_running && !final ? STALE_CLOCK_NS : 0;
	int64_t due = MAX(0, totals->life_ns - totals->cpu_ns - ledger->emitted_off_cpu_ns);
	int64_t woken = MIN(due, nominal_ns(ledger, WOKEN));
	spread(ledger, WOKEN, woken, AS_THEY_ARE);
	due -= woken;

	/* A thread that never slept can only have lost its CPU, if not to another thread then to
	 * the hypervisor, which the scheduler's figures leave out. */
	bool was_seen_blocked = nominal_ns(ledger, BLOCKED) > 0;
	if (totals->sleeps == 0 && !was_seen_blocked)
		ledger->preempted_ns = MAX(ledger->preempted_ns, due - doubt);
	int64_t preempted = MIN(due, ledger->preempted_ns);
	due -= preempted;
	ledger->preempted_ns = 0;
	if (has_ticks)
		spread(ledger, ON_CPU, preempted, STATE_RUNNABLE);
	else if (final ||
		 (settlement == SETTLE_FOR_FILE && preempted > chance_ns(ledger, STATE_RUNNABLE)))
		emit_tail(ledger, &ledger->last_on_cpu, STATE_RUNNABLE, preempted,
			  MARKER_NOT_SAMPLED);
	else
		ledger->preempted_ns = preempted;

	/* While no tick comes and nothing is seen, the time may yet turn out to be a wait for a
	 * CPU or, where the CPU clock cannot be read, a long system call. */
	bool may_wait = settlement == SETTLE_ROUTINE && !has_ticks;
	const char *marker = ledger->is_blind ? MARKER_NO_STACK : MARKER_NOT_SAMPLED;
	if (final && has_slept_briefly(ledger, totals, due)) {
		hand_to_pool(ledger, BLOCKED, (struct pooled_time){ .blocked_ns = due });
	} else if (was_seen_blocked) {
		int64_t nominal = nominal_ns(ledger, BLOCKED);
		due = MAX(due - doubt, MIN(due, nominal));
		int64_t given = is_explained(ledger, STATE_BLOCKED, due, nominal) ? due : nominal;
		spread(ledger, BLOCKED, given, AS_THEY_ARE);
		emit_marker(ledger, marker, STATE_BLOCKED, due - given);
	} else if (final) {
		emit_tail(ledger, &ledger->last_blocked, STATE_BLOCKED, due, marker);
	} else if (due - doubt > chance_ns(ledger, STATE_BLOCKED) && !may_wait) {
		emit_marker(ledger, marker, STATE_BLOCKED, due - doubt);
	}
}

bool ledger_settle(struct ledger *ledger, const struct totals *totals, enum settlement settlement)
{
	if (settlement == SETTLE_ROUTINE && totals->life_ns < LONG_LIFE * ledger->period_ns)
		return false;
	settle_cpu(ledger, totals, settlement);
	if (ledger->has_wall && totals->life_ns < ENOUGH_LIFE_FOR_WALL * ledger->period_ns)
		settle_brief_off_cpu(ledger, totals);
	else if (ledger->has_wall)
		settle_off_cpu(ledger, totals, settlement);

	ARRAY_FOREACH(entry, ledger->entries)
		stack_release(entry->stack);
	ledger->entries.count = 0;
	if (settlement == SETTLE_FINAL) {
		free(ledger->entries.items);
		ledger->entries.items = NULL;
		stack_clear(&ledger->last_on_cpu.stack);
		stack_clear(&ledger->last_blocked.stack);
	}
	return true;
}
