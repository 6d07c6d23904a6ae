/* attach/maps.h: a process's code and stacks, from /proc/PID/maps. Tells the record writer of each
 * module that comes or goes. */
#pragma once
#include "attach/record_writer.h"
#include "common/os/duty_cycle.h"

struct region {
	uint64_t start, end;
};

struct code_mapping {
	struct region region;
	uint64_t inode, offset;
	uint64_t module_start; /* 0 if it is no part of an ELF file. */
};

struct layout {
	int pid, memory_fd; /* The descriptor is borrowed. */
	struct record_writer *record_writer;

	/* Private. */
	ARRAY(struct code_mapping) code; /* Both are in order of address. */
	ARRAY(struct region) stacks;
	int sizes_fd;
	int64_t fixed_pages;
	struct duty_cycle duty_cycle;
};

void layout_open(struct layout *layout, int pid, int memory_fd,
		 struct record_writer *record_writer);
void layout_close(struct layout *layout);

/* These two read the map again as far as that is cheap: after the process has run, and before a
 * sample at `pc` is sent. */
void layout_keep_up(struct layout *layout, int64_t now_ns);
void layout_expect(struct layout *layout, uint64_t pc);

/* The end of the thread's stack that holds `sp`; 0 for other memory, such as a coroutine's. */
uint64_t layout_stack_end(const struct layout *layout, uint64_t sp);
