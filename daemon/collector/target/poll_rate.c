#include "daemon/collector/target/poll_rate.h"

#include "common/clock.h"

#include <stddef.h>

enum {
	REMEMBERED_ROUNDS = 16,
	CROWD = 10, /* So many arrivals within CROWD_NS. */
};
#define CROWD_NS SECOND_NS
#define BACKOFF_ACTIVITY (1.0 / 64) /* One piece fades to this in 64 rounds. */
#define BACKOFF_ACTIVITY_IN_CROWD                                       \
	(0.4 * REMEMBERED_ROUNDS) /* Activity in so many of all rounds. \
				   */

static int64_t arrivals_ns[CROWD]; /* A circular buffer. */
static size_t oldest;

void poll_rate_note_child(struct poll_rate *poll_rate, int64_t now_ns)
{
	if (arrivals_ns[oldest] && now_ns - arrivals_ns[oldest] < CROWD_NS)
		poll_rate->in_crowd_until_ns = now_ns + CROWD_NS;
}

void poll_rate_begin(struct poll_rate *poll_rate, int64_t now_ns)
{
	arrivals_ns[oldest] = now_ns;
	oldest = (oldest + 1) % CROWD;
	poll_rate->activity = 1;
	poll_rate->rounds_to_skip = -1;
	poll_rate_note_child(poll_rate, now_ns);
}

void poll_rate_note_activity(struct poll_rate *poll_rate)
{
	poll_rate->has_activity = true;
}

void poll_rate_note_backlog(struct poll_rate *poll_rate)
{
	poll_rate->activity = REMEMBERED_ROUNDS;
}

void poll_rate_end_round(struct poll_rate *poll_rate)
{
	poll_rate->activity += poll_rate->has_activity - poll_rate->activity / REMEMBERED_ROUNDS;
	poll_rate->has_activity = false;
}

bool poll_rate_is_backed_off(const struct poll_rate *poll_rate, int64_t now_ns)
{
	return poll_rate->activity < (now_ns < poll_rate->in_crowd_until_ns
					      ? BACKOFF_ACTIVITY_IN_CROWD
					      : BACKOFF_ACTIVITY);
}
