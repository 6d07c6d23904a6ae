#include "common/os/user.h"

#include "common/numbers.h"

#include <errno.h>
#include <grp.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdint.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The second is in no range that systemd or useradd hand out, so no other process can signal it. */
enum { NOBODY = 65534, SPARE_USER = 2147483646 };

struct user user_self(void)
{
	return (struct user){ geteuid(), getegid() };
}

struct user user_without_rights(void)
{
	return geteuid() == 0 ? (struct user){ NOBODY, NOBODY } : user_self();
}

static uint32_t permitted_capabilities(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };
	syscall(SYS_capget, &header, sets);
	return sets[0].permitted;
}

bool user_may_trace_all(void)
{
	return permitted_capabilities() & CAP_TO_MASK(CAP_SYS_PTRACE);
}

static bool limit_capabilities(uint32_t kept, struct error *err)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct limited[_LINUX_CAPABILITY_U32S_3] = { 0 };
	limited[0].effective = limited[0].permitted = permitted_capabilities() & kept;
	return (syscall(SYS_capset, &header, limited) == 0 &&
		prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0) ||
	       error_from_errno(err, errno, "cannot give up root's capabilities");
}

bool user_become_with_groups(struct user user, const gid_t *groups, size_t count, struct error *err)
{
	if (user.uid == geteuid())
		return true;
	pid_t parent = getppid();
	if (setgroups(count, groups) != 0 || setresgid(user.gid, user.gid, user.gid) != 0 ||
	    setresuid(user.uid, user.uid, user.uid) != 0)
		return error_from_errno(err, errno, "cannot become user %u", user.uid);
	/* A change of user clears the first, and with fs.suid_dumpable leaves our memory open. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	prctl(PR_SET_DUMPABLE, 0);
	if (getppid() != parent)
		return error_set(err, "the collector has ended");
	return limit_capabilities(0, err);
}

bool user_become(struct user user, struct error *err)
{
	return user_become_with_groups(user, NULL, 0, err);
}

bool user_leave_root(struct error *err)
{
	const struct user users[] = { { SPARE_USER, SPARE_USER }, { NOBODY, NOBODY } };
	for (size_t i = 0; i < COUNT_OF(users); i++)
		if (user_become(users[i], err))
			return true;
	/* Where there are no such users, as in a small user namespace, there is no real root
	 * either. */
	return geteuid() == 0 && (errno == EINVAL || errno == EPERM) && limit_capabilities(0, err);
}

bool user_keep_only_reading(struct user user, struct error *err)
{
	if (user.uid ==
	    0) /* Without the first, it must hold all that a process holds to read that. */
		return !user_may_trace_all() ||
		       limit_capabilities(
			       CAP_TO_MASK(CAP_SYS_PTRACE) | CAP_TO_MASK(CAP_DAC_READ_SEARCH), err);
	setfsgid(user.gid);
	setfsuid(user.uid);
	if (setgroups(0, NULL) != 0 || (gid_t)setfsgid(-1) != user.gid ||
	    (uid_t)setfsuid(-1) != user.uid)
		return error_set(err, "cannot take user %u's rights to files", user.uid);
	return limit_capabilities(CAP_TO_MASK(CAP_SYS_PTRACE), err);
}
