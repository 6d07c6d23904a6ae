/* daemon/collector/waits/holders.h: which process has a pipe's or a socket's other end, or a
 * file's lock. It goes by an index of all their descriptors, which may take a hundredth of the
 * collector's time to keep. A link is what /proc/PID/fd shows of one. */
#pragma once
#include "daemon/collector/target/thread.h"

enum holding { HOLDS_READING_END, HOLDS_WRITING_END, HOLDS_SOCKET, HOLDS_LOCK };

/* A waker for this thread, as in struct slice; 0 if there is none, or no one. */
uint32_t holders_find(const struct thread *waiter, const char *link, enum holding holding,
		      int64_t now_ns);
/* Among a process's threads, the last that waited at an end is the one that serves it. */
void holders_note_user(const struct thread *thread, const char *link, enum holding holding);

enum { DESCRIPTOR_PATH_SIZE = 64 };
/* `folder` is "fd" or "fdinfo". */
void descriptor_path(char path[DESCRIPTOR_PATH_SIZE], const struct process *process,
		     const char *folder, int fd);
