/* analysis/timeline/episodes.h: what stands out in a timeline, beyond chance.
 * docs/reference/timeline.md has the rules in words. */
#pragma once
#include "analysis/ranking.h"

enum episode_kind {
	EPISODE_STALL,	 /* One line held a thread, whose usual work then went on. */
	EPISODE_WAIT,	 /* One wait. */
	EPISODE_STARVED, /* One wait for a CPU. */
	EPISODE_PHASE,	 /* What came after it was other work than before. */
};

struct episode {
	enum episode_kind kind;
	struct interval when;
	uint32_t sample;    /* One of those in it, for its thread and its state. */
	uint32_t line;	    /* The outermost that sets it apart, or NO_LINE. */
	bool is_usual_wait; /* Its thread mostly waits at that line, so it may just have had no
			       work. */
	bool is_phase_too;  /* A wait after which the thread does other work than before. */
};

#define NO_LINE UINT32_MAX

typedef ARRAY(struct episode) episode_list;

struct episodes {
	episode_list list;    /* The longest first. */
	struct ranking lines; /* Without amounts. */
};

struct episodes episodes_find(const struct profile *profile); /* It has a timeline. */
void episodes_free(struct episodes *episodes);
const char *episode_kind_name(enum episode_kind kind);
