/* daemon/collector/target/poll_rate.h: whether a process needs a round each period, or is backed
 * off enough for fewer.
 *
 * Waking up is most of the collector's cost. A poll tells nothing new about a thread that goes on
 * computing, or on sleeping, and ticks can wait in the ring. The choice rests on earlier rounds
 * alone, and a poll weighs as much as the time since the last, so shares stay unbiased. */
#pragma once
#include "common/os/duty_cycle.h"

#include <stdbool.h>
#include <stdint.h>

enum { BACKOFF_PERIODS = 3 }; /* The length of a backed off process's round, at most. */

/* One for each process. It starts zeroed. */
struct poll_rate {
	double activity; /* Recent rounds that had some; each counts less as it ages. */
	bool has_activity;
	int64_t in_crowd_until_ns;

	/* Kept by offcpu/round.c. */
	int64_t round_ns;    /* The usual time between polls, of late. */
	int64_t searched_ns; /* For threads that nobody has announced. */
	struct duty_cycle lists;
	int rounds_to_skip; /* -1 at first. */
	int64_t clock_ns;   /* The weights of all its rounds, added up. */
	/* The times that the budget puts between polls of a thread: the least, and the most of
	 * late. */
	int64_t narrowest_ns, widest_ns;
	int64_t usual_gap_ns; /* Between rounds, as late as they come. */
};

/* The process has just arrived. While many do, as in a build, it is the crowd whose time matters,
 * and its members count as backed off unless they nap all the time. */
void poll_rate_begin(struct poll_rate *poll_rate, int64_t now_ns);
void poll_rate_note_child(struct poll_rate *poll_rate, int64_t now_ns);

void poll_rate_note_activity(
	struct poll_rate *poll_rate); /* Such as a new thread, or a new sleep. */
void poll_rate_note_backlog(struct poll_rate *poll_rate); /* A longer round might fill its ring. */
void poll_rate_end_round(struct poll_rate *poll_rate);

bool poll_rate_is_backed_off(const struct poll_rate *poll_rate, int64_t now_ns);
