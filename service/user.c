#include "service/user.h"

#include <errno.h>
#include <grp.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { NOBODY = 65534 };

struct user user_self(void)
{
	return (struct user){ geteuid(), getegid() };
}

struct user user_without_rights(void)
{
	return geteuid() == 0 ? (struct user){ NOBODY, NOBODY } : user_self();
}

static bool limit_capabilities(uint32_t kept, struct error *err)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 },
				      limited[_LINUX_CAPABILITY_U32S_3] = { 0 };
	syscall(SYS_capget, &header, sets);
	limited[0].effective = limited[0].permitted = sets[0].permitted & kept;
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

bool user_keep_only_reading(struct error *err)
{
	/* The symboliser needs the last two to become nobody. */
	return limit_capabilities(CAP_TO_MASK(CAP_SYS_PTRACE) | CAP_TO_MASK(CAP_DAC_READ_SEARCH) |
					  CAP_TO_MASK(CAP_SETUID) | CAP_TO_MASK(CAP_SETGID),
				  err);
}
