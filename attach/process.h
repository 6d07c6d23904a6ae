/* attach/process.h: one process that the remote sampler follows, through each image that it runs.
 */
#pragma once
#include "attach/thread_list.h"
#include "common/hash_table.h"

struct attached_process {
	struct image image;
	struct thread_list thread_list;
	bool is_sampled; /* Otherwise `thread_list` is closed. */
	int64_t next_poll_ns;

	/* Private. */
	const struct tree *tree;
	bool is_command;   /* The child that `sleepy record` has made. */
	bool is_inherited; /* Its memory may be its parent's too, so that shows no exec. */
	bool is_young;
	clockid_t clock;
	int64_t cpu_ns, changed_ns;
	UT_hash_handle hh;
};

/* `is_young` says that it began during the profile. The next call starts sampling it. */
struct attached_process *attached_process_create(int pid, struct attach_plan *plan,
						 const struct tree *tree, bool is_young);
void attached_process_free(struct attached_process *attached_process); /* Sends what is left. */

/* Begins with the image that it runs now. */
MUST_CHECK bool attached_process_begin(struct attached_process *attached_process,
				       struct error *err);
/* Instead of that, for a command that is about to exec. It gives even the briefest a profile. */
MUST_CHECK bool attached_process_announce(struct attached_process *attached_process,
					  struct error *err);

/* One round. False once the process has ended. */
bool attached_process_attend(struct attached_process *attached_process, int64_t now_ns,
			     int64_t round_ns, size_t attached_process_count);
