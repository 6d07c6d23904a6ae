/* daemon/collector/target/labels.h: the labels that a process's threads have set through
 * include/sleepy.h. They may come before word of their thread does. */
#pragma once
#include "daemon/collector/target/process.h"

/* A NUL must follow the record. */
void labels_take(struct process *process, const struct wire_labels *record);
/* From the process's memory, since a thread sends none before it blocks. */
void labels_read_for_sleep(const struct process *process, uint32_t tid);

/* Borrowed until the next change. */
struct label_set *labels_of_tick(const struct process *process, uint32_t tid);
struct label_set *labels_of_sleep(const struct process *process, uint32_t tid);

void labels_forget_thread(struct process *process, uint32_t tid);
void labels_free(struct process *process);
