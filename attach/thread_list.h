/* attach/thread_list.h: the threads of one process image: when they begin and end, and which of
 * them need looks. The process's CPU clock tells when an idle one has run, and how much time went
 * to threads that were too brief to be seen. */
#pragma once
#include "attach/thread.h"

struct enrolled;

struct thread_list {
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
	struct duty_cycle clock_duty_cycle, list_duty_cycle, sweep_duty_cycle;
};

/* `is_young` says that the first thread's time so far is start-up, not from before the profile. */
void thread_list_open(struct thread_list *thread_list, struct image *image, uint64_t first_sp,
		      bool is_young);
/* One round. Returns whether any thread has run. */
bool thread_list_attend(struct thread_list *thread_list, int64_t now_ns, int64_t round_ns);
struct attached_thread *thread_list_find(const struct thread_list *thread_list,
					 int tid); /* NULL if there is none. */

/* `last_record` is WIRE_EXEC or WIRE_EXIT; the second serves as well for a process that runs on. */
void thread_list_close(struct thread_list *thread_list, enum wire_type last_record);
