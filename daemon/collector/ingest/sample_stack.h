/* daemon/collector/ingest/sample_stack.h: the stack in a sample's record, unwound to its end if the
 * sampler left that undone. Only the size in the record's header is trusted. */
#pragma once
#include "daemon/collector/ingest/client.h"
#include "daemon/collector/target/thread.h"

/* Returns a reference, or NULL if the sample's parts do not fit in it. The rules that it
 * needed go to the client. */
struct stack *stack_of_sample(struct thread *thread, const struct wire_sample *sample,
			      struct client *client);
