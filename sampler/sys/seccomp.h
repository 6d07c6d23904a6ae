/* sampler/sys/seccomp.h: the program's seccomp filters. The sampler keeps a copy of each and runs
 * its own system calls through them first. A filter is taken to bind every thread. Safe in signal
 * context. */
#pragma once
#include <linux/filter.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Lists, by number, calls that a filter from before the last exec would kill for. */
#define FORBIDDEN_CALLS_VARIABLE "SLEEPY_FORBIDDEN_CALLS"

enum { SYSTEM_CALL_LIMIT = 512 };

/* False if the call would kill, trap or go to a supervisor. Being refused with an errno is fine. */
bool seccomp_tolerates(long number, const long arguments[6]);

void seccomp_forbid(long number);
/* One from before the exec, or one that was installed behind libc's back, as by Go's runtime. */
void seccomp_look_for_unseen_filter(void);
bool seccomp_has_unseen_filter(void);

typedef size_t memory_reader(void *out, uintptr_t address, size_t size);

/* Call it just before the kernel gets the filter; `program` is in the program's memory, and NULL
 * for strict mode. Returns a handle for seccomp_withdraw(), should the kernel refuse it. */
int seccomp_add(const struct sock_fprog *program, memory_reader *read_memory);
void seccomp_withdraw(int handle);
