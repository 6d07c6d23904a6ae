/* formats/profile/wait_labels.h: how a profile says what a thread waited on, and what it held. */
#pragma once
#include <stdbool.h>

#define LABEL_WAIT_KIND "wait_kind"
#define LABEL_WAIT_OBJECT "wait_object"
#define LABEL_WAIT_FOR "wait_for" /* "work", where a server waits for its clients. */
#define LABEL_HOLDING "holding"	  /* A lock that others wait for. There may be several. */
#define LABEL_AWAITED "awaited"	  /* "yes" in a thread that others waited for. */

enum { MOST_HELD = 2 };

/* The comment `run=whole`: the first process began and ended within the recording. */
#define COMMENT_RUN "run"
/* The budget for polling left about so long between polls of some threads. */
#define COMMENT_POLL_MS "poll_ms"

enum wait_kind {
	WAIT_NONE,
	WAIT_MUTEX,
	WAIT_RWLOCK,
	WAIT_FILE_LOCK,
	WAIT_BARRIER,
	WAIT_CONDITION,
	WAIT_SEMAPHORE,
	WAIT_FUTEX,
	WAIT_CHANNEL,
	WAIT_FUTURE,
	WAIT_JOIN,
	WAIT_CHILD,
	WAIT_PIPE,
	WAIT_SOCKET,
	WAIT_CONNECTION,
	WAIT_EVENTS,
	WAIT_SIGNAL,
	WAIT_TERMINAL,
	WAIT_FILE,
	WAIT_TIMER,
	WAIT_OTHER,
	WAIT_KINDS
};

const char *wait_kind_name(enum wait_kind kind);
enum wait_kind wait_kind_named(const char *name); /* WAIT_NONE if there is none. */

static inline bool wait_kind_is_lock(enum wait_kind kind)
{
	return kind >= WAIT_MUTEX && kind <= WAIT_FILE_LOCK;
}

/* Whether it is one that a scraper must not make a series of each value of. */
bool label_is_detail(const char *key);
