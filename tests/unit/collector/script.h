/* A process whose threads follow scripts, on a clock of its own, as the poller would find it in
 * /proc. Nothing here depends on chance or on the machine. */
#pragma once
#include "daemon/collector/target/thread.h"

#define PERIOD_NS (4 * MILLISECOND_NS)
#define SCRIPT_START_NS (100 * SECOND_NS)

/* A site is a small number that stands for a line of the program. */
struct step {
	enum { END, COMPUTE, SLEEP, QUEUE } action; /* The last waits for a CPU. */
	int site;
	int64_t us;
};

#define SCRIPT(...) ((const struct step[]){ __VA_ARGS__, { END, 0, 0 } })

enum { MAX_THREADS = 5000, FIRST_TID = 100, ANY_SITE = -1, ANY_STATE = INT32_MIN };

extern struct process scripted;
extern int64_t script_reads;   /* Of /proc. */
extern int64_t script_cost_ns; /* Of those, and of reading stacks. */
extern bool script_refuses_stacks;

void script_begin(void);
/* The steps repeat for ever. Unless it is announced, the poller must find it. */
void script_add_thread(const struct step *steps, bool is_announced);
void script_run(int64_t ms);   /* With ticks, and rounds of a period or so. */
void script_stall(int64_t ms); /* With ticks alone. */
void script_finish(void);

int site_of(const struct row *row);

/* In microseconds: what the recording holds, and what the scripts did. */
int64_t recorded_us(int site, int state);
int64_t marked_us(const char *marker);
int64_t true_us(int action, int site);
