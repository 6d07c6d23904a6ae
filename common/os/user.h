/* common/os/user.h: the rights that the service's child processes work with. */
#pragma once
#include "common/error.h"

#include <stddef.h>
#include <sys/types.h>

struct user {
	uid_t uid;
	gid_t gid;
};

struct user user_self(void);
/* Whom a root collector becomes to read what its users made; any other stays itself. */
struct user user_without_rights(void);

/* For good, and with no other groups. The process still dies with its parent. Does nothing if it is
 * that user already. */
MUST_CHECK bool user_become(struct user user, struct error *err);
MUST_CHECK bool user_become_with_groups(struct user user, const gid_t *groups, size_t count,
					struct error *err);

/* Root becomes a user who owns nothing. */
MUST_CHECK bool user_leave_root(struct error *err);

bool user_may_trace_all(void);
/* Root keeps the capability for looking into other processes, and this user's rights to files. */
MUST_CHECK bool user_keep_only_reading(struct user user, struct error *err);
