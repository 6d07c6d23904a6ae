/* cover/plan/identity.h: whether a change of identity would put a tracee out of reach. */
#pragma once
#include <linux/capability.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <unistd.h>

/* Whether we are a root that may not open other users' memory, as in most containers. */
static inline bool privilege_ends_with_identity(void)
{
	return geteuid() == 0 && prctl(PR_CAPBSET_READ, CAP_SYS_PTRACE) == 0;
}
