/* daemon/collector/waits/descriptor_sets.h: the descriptors that poll, select or epoll waits for.
 */
#pragma once
#include "daemon/collector/target/thread.h"

/* Each returns false if the set cannot be read. */
bool set_read_poll(const struct process *process, const struct waiting_call *call,
		   struct descriptor_set *out);
bool set_read_select(const struct process *process, const struct waiting_call *call,
		     struct descriptor_set *out);
/* This one takes a lock of the program's, for as long as the set is large. */
bool set_read_epoll(const struct process *process, int epoll, struct descriptor_set *out);
