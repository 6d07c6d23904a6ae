/* attach/process.h: one process that the stand-in follows, through each image that it runs. */
#pragma once
#include "attach/thread_list.h"

struct subject {
	struct image image;
	struct roster roster;
	bool is_sampled; /* Otherwise `roster` is closed. */
	int64_t next_look_ns;

	/* Private. */
	const struct tree *tree;
	bool is_inherited; /* Its memory may be its parent's too, so that shows no exec. */
	bool is_young;
	clockid_t clock;
	int64_t cpu_ns, changed_ns;
	UT_hash_handle hh;
};

/* `is_young` says that it began during the profile. The next call starts sampling it. */
struct subject *subject_create(int pid, struct attach_plan *plan, const struct tree *tree,
			       bool is_young);
void subject_free(struct subject *subject); /* Sends what is left. */

/* Begins with the image that it runs now. */
MUST_CHECK bool subject_begin(struct subject *subject, struct error *err);
/* Instead of that, for a command that is about to exec. It gives even the briefest a profile. */
MUST_CHECK bool subject_announce(struct subject *subject, struct error *err);

/* One round. False once the process has ended. */
bool subject_attend(struct subject *subject, int64_t now_ns, int64_t round_ns,
		    size_t subject_count);
