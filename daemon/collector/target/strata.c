#include "daemon/collector/target/strata.h"

#include "common/clock.h"
#include "common/memory.h"
#include "common/protocol/poll_budget.h"
#include "common/protocol/wire.h"

#include <math.h>
#include <stdlib.h>

/* Shares of a CPU. A crowd gets more by default, as each of its threads is seen so seldom. */
static const double USUAL_BUDGET = 0.02, BUDGET_PER_THREAD = 0.00002, LARGEST_BUDGET = 0.03;
/* What is left unspent is saved up to here, and pays for a brief run that needs a few times the
 * budget, or for the first polls of a crowd. */
#define RESERVE_NS (100.0 * MILLISECOND_NS)
enum { MOST_FROM_RESERVE = 6, STEADY_ROUNDS = 8 };
static const double MOST_DRIFT = 0.2;
/* The cost of a visit is the mean over about so much spending, or over a time that allows it. */
#define REMEMBERED_NS (4.0 * MILLISECOND_NS)
#define FIRST_GUESS_NS (10.0 * MICROSECOND_NS)

static struct stratum *strata;
static size_t thread_count;
static double sum_of_roots;

static int64_t setting = POLL_BUDGET_DEFAULT, planned_ns;
static double recent_ns = REMEMBERED_NS, recent_visits = REMEMBERED_NS / FIRST_GUESS_NS;
static double round_cost_ns, round_visits, saved_ns = RESERVE_NS, drift = 1, pace_ns;
static int64_t spare_visits;

static double budget(void)
{
	return setting == POLL_BUDGET_DEFAULT
		       ? fmin(USUAL_BUDGET + BUDGET_PER_THREAD * (double)thread_count,
			      LARGEST_BUDGET)
		       : (double)setting / POLL_BUDGET_WHOLE_CPU;
}

static void resize(struct stratum *stratum, int change)
{
	stratum->count += change;
	thread_count += change;
	double root = sqrt((double)stratum->count);
	sum_of_roots = thread_count ? sum_of_roots + root - stratum->root : 0;
	stratum->root = root;
}

struct stratum *stratum_join(uint64_t key)
{
	struct stratum *stratum;
	HASH_FIND(hh, strata, &key, sizeof key, stratum);
	if (!stratum) {
		stratum = xcalloc(1, sizeof *stratum);
		stratum->key = key;
		HASH_ADD(hh, strata, key, sizeof key, stratum);
	}
	resize(stratum, 1);
	return stratum;
}

void stratum_leave(struct stratum *stratum)
{
	resize(stratum, -1);
	if (stratum->count || !strata)
		return;
	HASH_DEL(strata, stratum);
	free(stratum);
}

void strata_set_budget(int64_t new_budget)
{
	setting = new_budget;
}

void strata_note_cost(int64_t cost_ns, size_t visits)
{
	round_cost_ns += (double)MAX(cost_ns, 0);
	round_visits += (double)visits;
}

void strata_plan(int64_t now_ns, int64_t round_ns)
{
	double allowed_ns = planned_ns ? budget() * (double)(now_ns - planned_ns) : 0;
	planned_ns = now_ns;
	saved_ns = fmax(fmin(saved_ns + allowed_ns - round_cost_ns, RESERVE_NS), 0);
	double kept = REMEMBERED_NS / (REMEMBERED_NS + fmax(round_cost_ns, allowed_ns));
	/* A visit or two are always remembered, or a long pause would leave nothing to go by. */
	kept = fmax(kept, fmin(2 / recent_visits, 1));
	recent_ns = kept * recent_ns + round_cost_ns;
	recent_visits = kept * recent_visits + round_visits;
	round_cost_ns = round_visits = 0;

	double visit_ns = recent_ns / recent_visits,
	       wanted = visit_ns * (double)thread_count / (double)round_ns;
	bool is_affordable = setting == POLL_BUDGET_UNLIMITED ||
			     wanted <= budget() * (saved_ns > 0 ? MOST_FROM_RESERVE : 1);
	/* A pace that wanders keeps the polls from falling into step with a thread. */
	if (random() % STEADY_ROUNDS == 0)
		drift = 1 + MOST_DRIFT * (2 * drand48() - 1);
	pace_ns = is_affordable ? 0 : drift * visit_ns / budget();
	/* In small steps, as their cost is known only afterwards. */
	spare_visits = (int64_t)(fmin(saved_ns - RESERVE_NS / 4, (double)round_ns) / visit_ns);
}

bool strata_take_from_reserve(void)
{
	return spare_visits-- > 0;
}

/* Whoever asks for a higher rate than the default gets that many more polls by default. */
double strata_pace_ns(int64_t period_ns)
{
	const int64_t usual_ns = SECOND_NS / WIRE_DEFAULT_HZ;
	double part =
		setting == POLL_BUDGET_DEFAULT
			? (double)MIN(MAX(period_ns, MILLISECOND_NS), usual_ns) / (double)usual_ns
			: 1;
	return pace_ns * sum_of_roots * part;
}
