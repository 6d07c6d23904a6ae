/* cover/tracer/space.h: the memory of a traced process, and the breakpoints in it. Writing to it
 * gives the process private copies of pages, so files never change. */
#pragma once
#include "cover/plan/binary.h"

/* A binary as it is loaded. */
struct image {
	struct cover_binary *binary;
	uint64_t bias;
	size_t known_reached; /* How many of binary->reached are known to have no trap here. */
	bool is_mapped;	      /* Only for use during a scan. */
};

struct space {
	int memory;	   /* -1 if it cannot be opened. */
	pid_t stopped_tid; /* The thread that stopped last. Some kernels write to code only through
			      it. */
	int write_error;   /* Of the last write that failed. */
	unsigned users;
	bool is_released; /* It has no traps, and gets none. */
	ARRAY(struct image) images;
};

/* `parent` is the space that this one was forked from, or NULL. */
struct space *space_open(pid_t tid, const struct space *parent);
struct space *space_share(struct space *space);
void space_leave(struct space *space);

bool space_read(const struct space *space, uint64_t runtime_addr, void *bytes, size_t size);
bool space_write(struct space *space, uint64_t runtime_addr, const void *bytes, size_t size);

/* Sets the traps of a binary that has just been loaded. False, with errno, if that is refused. */
bool space_add(struct space *space, struct cover_binary *binary, uint64_t bias);
/* Removes those that other processes have made needless, so that no further child inherits them. */
void space_catch_up(struct space *space);
/* Removes them all. If it leaves a `write_error`, repeat it once a thread has stopped. */
void space_release(struct space *space);

struct trap {
	struct image *image; /* NULL if there never was a trap at the address. */
	const struct hook *hook;
	bool is_stale; /* The instruction is back in place already. */
};

/* Counts a breakpoint as reached, and removes it. A hook stays. */
struct trap space_take_trap(struct space *space, uint64_t runtime_addr);

/* Of an instruction that makes a system call; 0 if none is known. */
uint64_t space_system_call_address(const struct space *space);
