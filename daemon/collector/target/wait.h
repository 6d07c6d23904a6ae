/* daemon/collector/target/wait.h: what is known of the wait that a thread was seen in, and of the
 * locks that a process's threads wait for. waits/ finds it out. */
#pragma once
#include "common/protocol/wait_marks.h"
#include "daemon/collector/aggregate/wait_object.h"

enum { MOST_IN_SET = 16 };

/* Where a waker must say that it is one. */
struct mark {
	uint64_t address; /* 0 for none. */
	bool is_shared;	  /* Then it may be in any process. */
};

/* The word that tells who has a lock. */
struct lock_word {
	uint64_t address; /* 0 for none. */
	enum lock_test test;
};

/* What poll, select or epoll waits for. */
struct descriptor_set {
	uint32_t count; /* More than MOST_IN_SET if it is that large, and then none is listed. */
	struct set_member {
		int fd;
		int is_for_writing;
	} members[MOST_IN_SET];
};

/* It starts zeroed. */
struct wait {
	uint32_t serial; /* Among its thread's; 0 for none. */
	struct wait_tags tags;
	uint32_t waker; /* As in struct slice. */
	struct mark mark;
	struct lock_word lock;
	bool is_for_interpreter; /* For the lock that lets one of its threads run. */
	int64_t first_seen_ns, last_seen_ns, looked_up_ns;
	int64_t ended_ns;  /* By then it had; or 0. */
	int64_t queued_ns; /* Woken, it may have seemed asleep for so long, waiting for a CPU. */
};

/* Mirrors a struct watched_lock. */
struct contended_lock {
	struct lock_word word;
	struct wait_object *object; /* NULL in a free place. */
	int64_t wanted_ns;
};
