/* daemon/collector/target/labels_and_pause.h: a client's pauses and its threads' labels
 * (include/sleepy.h).
 *
 * Both become part of a sample's stack, so that they are weighed against the clocks like all else:
 * a set of labels is one more frame at its outer end, and paused time has a stack of its own, which
 * no profile shows. */
#pragma once
#include "daemon/collector/client.h"

/* A NUL must follow the record. */
void steering_take_labels(struct client *client, const struct wire_labels *record);
void steering_take_pause(struct client *client, const struct wire_pause *record);
void steering_forget_thread(struct client *client, uint32_t tid);
void steering_free(struct steering *steering); /* Accepts NULL. */

/* These bring what is known up to date from the client's memory, before a poll at a blocked thread.
 */
void steering_read_pause(struct client *client);
void steering_read_labels(const struct thread *thread);
bool steering_is_paused(const struct client *client);

/* Each returns a reference to what the sample is filed under. */
struct stack *steering_file_tick(const struct thread *thread, struct stack *stack);
struct stack *steering_file_sleep(const struct thread *thread, struct stack *stack);
struct stack *paused_stack(void);

bool stack_is_paused(const struct stack *stack);
