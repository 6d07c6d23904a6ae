/* daemon/collector/target/poll_rate.h: whether a client needs a round each period, or is calm
 * enough for fewer.
 *
 * Waking up is most of the collector's cost. A look tells nothing new about a thread that goes on
 * computing, or on sleeping, and ticks can wait in the ring. The choice rests on earlier rounds
 * alone, and a look weighs as much as the time since the last, so shares stay unbiased. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum { CALM_PERIODS = 3 }; /* The length of a calm client's round, at most. */

/* One for each client. It starts zeroed. */
struct tempo {
	double news; /* Recent rounds that had some; each counts less as it ages. */
	bool has_news;
	int64_t in_crowd_until_ns;
};

/* The client has just arrived. While many do, as in a build, it is the crowd whose time matters,
 * and its members count as calm unless they nap all the time. */
void tempo_begin(struct tempo *tempo, int64_t now_ns);
void tempo_note_child(struct tempo *tempo, int64_t now_ns);

void tempo_note_news(struct tempo *tempo);    /* Such as a new thread, or a new sleep. */
void tempo_note_backlog(struct tempo *tempo); /* A longer round might fill its ring. */
void tempo_end_round(struct tempo *tempo);

bool tempo_is_calm(const struct tempo *tempo, int64_t now_ns);
