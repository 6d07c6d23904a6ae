/* attach/thread_list.h: the threads of one process image: when they begin and end, and which of
 * them need looks. The process's CPU clock tells when an idle one has run, and how much time went
 * to threads that were too brief to be seen. */
#pragma once
#include "attach/thread.h"

struct enrolled;

struct roster {
	struct image *image;

	/* Private. */
	struct enrolled *all;
	ARRAY(struct enrolled *) active;
	clockid_t clock;
	int64_t process_ns,
		explained_ns; /* The clock's last reading, and the part accounted for. */
	int64_t listed_ns, attended_ns;
	int64_t complete_ns; /* When the number of threads last showed none to be missing. */
	uint64_t first_sp;
	bool has_inner_ids;
	struct pace clock_pace, list_pace, sweep_pace;
};

/* `is_young` says that the first thread's time so far is start-up, not from before the profile. */
void roster_open(struct roster *roster, struct image *image, uint64_t first_sp, bool is_young);
/* One round. Returns whether any thread has run. */
bool roster_attend(struct roster *roster, int64_t now_ns, int64_t round_ns);
struct runner *roster_find(const struct roster *roster, int tid); /* NULL if there is none. */

/* `last_word` is WIRE_EXEC or WIRE_EXIT; the second serves as well for a process that runs on. */
void roster_close(struct roster *roster, enum wire_type last_word);
