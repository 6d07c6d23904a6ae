#include "daemon/collector/target/poll_rate.h"

#include "common/clock.h"

#include <stddef.h>

enum {
	REMEMBERED_ROUNDS = 16,
	CROWD = 10, /* So many arrivals within CROWD_NS. */
};
#define CROWD_NS SECOND_NS
#define CALM_NEWS (1.0 / 64)			     /* One piece fades to this in 64 rounds. */
#define CALM_NEWS_IN_CROWD (0.4 * REMEMBERED_ROUNDS) /* News in so many of all rounds. */

static int64_t arrivals_ns[CROWD]; /* A circular buffer. */
static size_t oldest;

void tempo_note_child(struct tempo *tempo, int64_t now_ns)
{
	if (arrivals_ns[oldest] && now_ns - arrivals_ns[oldest] < CROWD_NS)
		tempo->in_crowd_until_ns = now_ns + CROWD_NS;
}

void tempo_begin(struct tempo *tempo, int64_t now_ns)
{
	arrivals_ns[oldest] = now_ns;
	oldest = (oldest + 1) % CROWD;
	tempo->news = 1;
	tempo_note_child(tempo, now_ns);
}

void tempo_note_news(struct tempo *tempo)
{
	tempo->has_news = true;
}

void tempo_note_backlog(struct tempo *tempo)
{
	tempo->news = REMEMBERED_ROUNDS;
}

void tempo_end_round(struct tempo *tempo)
{
	tempo->news += tempo->has_news - tempo->news / REMEMBERED_ROUNDS;
	tempo->has_news = false;
}

bool tempo_is_calm(const struct tempo *tempo, int64_t now_ns)
{
	return tempo->news < (now_ns < tempo->in_crowd_until_ns ? CALM_NEWS_IN_CROWD : CALM_NEWS);
}
