#include "daemon/collector/offcpu/lot.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

enum {
	/* As far in as a C++ or Rust thread's own function lies, or main(). */
	OUTER_FRAMES = 4,
	AWAITED_STRATUM = 1,
	/* The widest spacing is remembered for a few times its own length. */
	REMEMBERED_SPACINGS = 2,
};

const drawn_list *lot_draw(struct process *process, int64_t round_weight_ns)
{
	static drawn_list drawn;
	drawn.count = 0;
	double pace_ns = strata_pace_ns(process->period_ns), weight_ns = (double)round_weight_ns;
	double narrowest_ns = (double)INT32_MAX, widest_ns = 0;
	const struct stratum *stratum = NULL; /* Neighbours mostly share one. */
	double usual_ns = 0, step = 0;
	ARRAY_FOREACH(awake, process->awake.list) {
		if (awake->stratum != stratum) {
			stratum = awake->stratum;
			usual_ns = pace_ns * stratum->root;
			step = weight_ns / MAX(usual_ns, 1);
			narrowest_ns = MIN(narrowest_ns, usual_ns);
			widest_ns = MAX(widest_ns, usual_ns);
		}
		double spacing_ns = usual_ns;
		/* A first poll that weighed as much as a crowd's would drown a lone thread's. */
		if (spacing_ns > weight_ns && awake->early_polls && strata_take_from_reserve()) {
			awake->early_polls--;
			spacing_ns = 0;
		}
		if (spacing_ns > weight_ns) {
			awake->phase -= step;
			if (awake->phase > 0)
				continue;
			awake->phase += awake->thread->polled.job ? 1 : -log1p(-drand48());
		}
		struct poll_state *polled = &awake->thread->polled;
		polled->spacing_ns = MAX(polled->spacing_ns, (int64_t)spacing_ns);
		ARRAY_PUSH(drawn,
			   (struct drawn){ awake->thread, (int64_t)MAX(spacing_ns, weight_ns) });
	}
	struct poll_rate *rate = &process->poll_rate;
	rate->narrowest_ns = (int64_t)narrowest_ns;
	rate->widest_ns =
		MAX((int64_t)widest_ns, rate->widest_ns - round_weight_ns / REMEMBERED_SPACINGS);
	return &drawn;
}

/* By functions, as the members of a pool differ in where their first one is just then. */
static void find_job(struct thread *thread, const struct stack *stack)
{
	uint64_t job = thread->stratum_key;
	for (size_t i = stack ? stack->depth - MIN(stack->depth, OUTER_FRAMES) : 0;
	     stack && i < stack->depth; i++) {
		const struct frame *frame = stack->frames[i];
		uint64_t start;
		if (frame->kind == FRAME_NATIVE &&
		    rule_cache_function_start(binary_rules(frame->binary), frame->address, &start))
			job = scramble(job + start);
	}
	thread->polled.job = scramble(job) ?: 1;
	if (!awake_stratum(thread))
		return;
	struct awake_thread *awake = &thread->process->awake.list.items[thread->awake_index];
	awake->phase = awake_first_phase(thread);
	awake->early_polls = 0;
}

/* Their names differ in a number. */
static uint64_t stratum_key_of(const struct thread *thread)
{
	uint64_t key = thread->polled.job;
	for (const char *at = thread->account.key.thread; *at; at++)
		key = isdigit((unsigned char)*at) ? key : key * 31 + *at;
	return key;
}

static void promote_waker(const struct thread *waiter, int64_t now_ns)
{
	const struct wait *wait = &waiter->polled.wait;
	struct process *process = waiter->process;
	bool is_join = wait->tags.awaited && wait->tags.awaited->kind == WAIT_JOIN;
	struct thread *waker =
		is_join || wait->lock.address
			? thread_find(process, wait->waker == (uint32_t)process->origin->pid
						       ? process->own_pid
						       : wait->waker)
			: NULL;
	/* A join may be polled no more by the time that the budget bites. */
	if (!waker || waker->is_finished || (!is_join && !thread_spacing_ns(waker)))
		return;
	/* A lock soon changes hands. */
	int64_t until_ns = is_join ? INT64_MAX : now_ns + 2 * process->poll_rate.round_ns;
	waker->polled.awaited_until_ns = MAX(waker->polled.awaited_until_ns, until_ns);
	if (!waker->polled.job)
		find_job(waker, NULL);
	awake_move(waker, AWAITED_STRATUM);
}

void lot_note_poll(struct thread *thread, int64_t now_ns)
{
	struct poll_state *polled = &thread->polled;
	if (!polled->job && polled->sleeps[0].stack)
		find_job(thread, polled->sleeps[0].stack);
	if (polled->job && now_ns >= polled->awaited_until_ns)
		awake_move(thread, stratum_key_of(thread));
	if (polled->is_asleep && polled->wait.waker)
		promote_waker(thread, now_ns);
}
