/* attach/process_facts.h: what /proc tells of a whole process, and of the image that it runs. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

struct process_facts {
	int process; /* Differs from the id that was asked for if that is a thread's. */
	int tracer;
	uint32_t uid, gid;  /* The real ones. */
	bool has_other_ids; /* Effective or saved ones. */
	uint64_t capabilities;
	bool is_dumpable, is_kernel_thread, may_trace_anyone;
	uint64_t ignored_signals; /* Bit 0 is signal 1. Those ignored by default are included. */
};

bool process_facts_read(int pid, struct process_facts *out);

bool thread_is_kernels_worker(int pid, int tid); /* As those of io_uring. */
int process_parent(int pid);			 /* 0 if it has gone. */

struct image_facts {
	bool is_loaded;	   /* False in the middle of exec, or if that is hidden from us. */
	bool is_inherited; /* It has not called exec since its fork. */
	uint64_t first_sp; /* Where the first thread's stack began. */
};

bool image_facts_read(int pid, struct image_facts *out);

/* The caller frees each text, which is empty if it cannot be read. */
char *process_first_argument(int pid);
char *process_executable(int pid); /* As /proc/PID/exe names it. */

/* A number under /proc/sys/kernel; -1 if there is none. */
long kernel_setting(const char *name);
