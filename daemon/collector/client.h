/* daemon/collector/client.h: one process image that reports to the collector, from its hello to its
 * exit or its next exec. */
#pragma once
#include "daemon/collector/aggregate/recording.h"
#include "daemon/collector/code/address_space.h"
#include "daemon/collector/ingest/channel.h"
#include "daemon/collector/ingest/hello.h"
#include "daemon/collector/offcpu/long_sleepers.h"
#include "daemon/collector/target/access.h"
#include "daemon/collector/target/poll_rate.h"
#include "daemon/collector/target/thread.h"

/* The calling thread's clocks at an exec, which the next image starts from. */
struct exec_point {
	int64_t time_ns, cpu_ns;
};

struct client {
	int pid; /* As the collector sees it; 0 if it does not. */
	uint32_t own_pid, uid;
	int procfs_pid; /* 0 if /proc does not show it. */
	int memory_fd;	/* -1 if its memory cannot be read. */
	char *command;
	ARRAY(char *) warnings;
	uint32_t engine; /* WIRE_ENGINE_NONE if it has none to be named. */
	uint32_t rate;
	int64_t period_ns, own_period_ns; /* The second is what it would choose itself. */
	bool has_remote_sampler, was_exec_sought;
	bool is_sampled, is_resumed, has_wall, lacks_stacks;

	struct access access;
	struct channel channel;
	struct address_space space;
	struct thread *threads;
	struct long_sleepers long_sleepers;
	struct poll_rate poll_rate;
	struct recording *recording; /* Borrowed. */
	struct origin *origin;
	struct call_counts *calls; /* NULL unless it is in an exact mode. */

	struct exec_point born,
		exec; /* `exec` is zero unless one is under way, or has succeeded. */
	int64_t connected_ns, heard_ns, searched_ns, file_awaited_since_ns;
	int64_t clock_shift_ns; /* What its time namespace takes from CLOCK_MONOTONIC. */
	int64_t spawned_ns;	/* When it announced a child that has not been sought; or 0. */
	int64_t poll_ns;	/* The usual time between polls at its threads, of late. */
	int rounds_to_skip;
	size_t spawns;	  /* Children announced since the collector last took the count. */
	bool is_finished; /* Its accounts are closed. */
	bool is_waiting;  /* For the notice that the file is written. */
};

/* `socket` and `memfd` stay the caller's, and `pidfd` may be -1. */
MUST_CHECK bool client_open(const struct hello *hello, int socket, int memfd, int pidfd,
			    struct recording *recording, struct client **out, struct error *err);
void client_free(struct client *client); /* It must be finished. */

/* Reads its records, polls at its threads and reconciles what is due. `round_ns` is the usual time
 * between calls, and `elapsed_ns` the real one. */
void client_attend(struct client *client, int64_t now_ns, int64_t round_ns, int64_t elapsed_ns);
/* Brings the recording up to date. */
void client_flush(struct client *client, int64_t now_ns, enum reason reason);
/* Closes the accounts. `is_alive` says whether its threads can still be asked. */
void client_finish(struct client *client, int64_t now_ns, bool is_alive);

/* The warning stands in every file that the client has a part in. */
void client_warn(struct client *client, const char *text);
void client_count_loss(struct client *client, int64_t weight_ns);
void client_take_rate(struct client *client, const struct wire_rate *report);
int client_hz(const struct client *client); /* It must be sampled. */
