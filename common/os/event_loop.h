/* common/os/event_loop.h: the collector's one event loop. The collector has no threads: what could
 * block or crash runs in a child process. */
#pragma once
#include "common/error.h"

#include <stdint.h>
#include <sys/types.h>

/* Its owner keeps it in place from loop_add() to loop_remove(). */
struct watch {
	int fd;
	void (*on_readable)(void *context);
	void *context;
};

#define NO_WATCH ((struct watch){ .fd = -1 })

MUST_CHECK bool loop_open(struct error *err);
/* Takes over `fd`. */
void loop_add(struct watch *watch, int fd, void (*on_readable)(void *context), void *context);
/* Stops watching, and gives the descriptor back. */
int loop_take_out(struct watch *watch);
/* Closes the descriptor. Safe in any callback, and on NO_WATCH. */
void loop_remove(struct watch *watch);

/* While it is wanted, the callback also runs when the descriptor can be written. */
void loop_want_writable(struct watch *watch, bool is_wanted);

/* It starts zeroed. Its owner keeps it in place while it is set. */
struct timer {
	int64_t deadline_ns;	       /* CLOCK_MONOTONIC. */
	void (*on_due)(void *context); /* NULL unless it is set. */
	void *context;
	struct timer *prev, *next;
};

/* It fires once. Setting it again moves it. */
void loop_set_timer(struct timer *timer, int64_t deadline_ns, void (*on_due)(void *context),
		    void *context);
void loop_cancel_timer(struct timer *timer); /* Accepts one that is not set. */

/* Runs the callbacks of what is ready or due, after waiting until `deadline_ns` (CLOCK_MONOTONIC)
 * at the latest for something to be. */
void loop_turn(int64_t deadline_ns);
/* The CPU time that going to sleep and waking up takes on this machine, as the loop itself finds.
 */
int64_t loop_cost_of_sleep_ns(void);
bool loop_was_asked_to_stop(void); /* By SIGTERM or SIGINT. */
/* From now on SIGHUP does not end the process, but has the loop call this. */
void loop_on_hangup(void (*handler)(void));

/* Forks a child that dies with the collector. It has `*channel`, a stream socket to the parent's
 * `*channel`. Returns as fork() does. */
pid_t loop_fork(int *channel);
