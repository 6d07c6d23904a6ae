/* analysis/timeline/lanes.h: a timeline's threads and processes, and what each did when. */
#pragma once
#include "formats/profile/labels.h"

struct lane {
	struct entity thread, process; /* The names under which it has the most time. */
	const char *command;
	const char *entry; /* The function that it starts in; may be empty. */
	struct interval life;
	double time_ns[ACTIVITIES];
	const struct slice *first, *end;
};

/* Threads of one program with one entry, whose names differ only in numbers. */
struct lane_group {
	ARRAY(const struct lane *) members;
	char *name; /* N stands for numbers that differ. */
	double running_ns;
};

struct lanes {
	const struct profile *profile;
	ARRAY(struct lane) threads;	 /* By track. */
	ARRAY(struct lane_group) groups; /* The busiest first. */
	uint32_t *track_of;		 /* By sample, as is the next. */
	uint8_t *activities;
};

struct lanes lanes_find(const struct profile *profile); /* It has a timeline. */
void lanes_free(struct lanes *lanes);

struct cell {
	double alive_ns, time_ns[ACTIVITIES];
};

/* Adds what the thread did within `during` to `count` equal cells of the whole timeline. */
void lane_add_to_cells(const struct lanes *lanes, const struct lane *lane, struct interval during,
		       struct cell *cells, int count);
/* The cell in which a time falls, or the nearest. */
int cell_at(const struct timeline *timeline, int64_t time_ns, int count);

/* The processes that are worth a line, in order of their starts: not the moment between a fork and
 * its exec. The caller frees the list. */
struct lifetime *lifetimes_to_show(const struct timeline *timeline, size_t *count);
