#include "cover/tracer/privilege.h"

#include "common/cleanup.h"
#include "cover/tracer/tracee.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/xattr.h>

static bool would_gain_privileges(pid_t pid)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/exe", pid);
	struct stat status;
	return geteuid() != 0 && stat(path, &status) == 0 &&
	       ((status.st_mode & S_ISUID && status.st_uid != geteuid()) ||
		(status.st_mode & S_ISGID && status.st_gid != getegid()) ||
		getxattr(path, "security.capability", NULL, 0) > 0);
}

static uint64_t address_of_path(pid_t pid)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/auxv", pid);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	Elf64_auxv_t entry;
	while (fd >= 0 && read(fd, &entry, sizeof entry) == sizeof entry)
		if (entry.a_type == AT_EXECFN)
			return entry.a_un.a_val;
	return 0;
}

bool privilege_arrange_second_exec(struct tracee *tracee)
{
	struct space *space = tracee->process->space;
	thread_registers regs;
	uint64_t
		count; /* The stack holds that of the arguments, then they, then the environment. */
	if (!would_gain_privileges(tracee->tid) || !tracee_get_registers(tracee, &regs) ||
	    !runs_native_code(&regs) ||
	    !space_read(space, STACK_POINTER(regs), &count, sizeof count))
		return false;
	CALL_ARGUMENT(regs, 0) = address_of_path(tracee->tid);
	CALL_ARGUMENT(regs, 1) = STACK_POINTER(regs) + sizeof count;
	CALL_ARGUMENT(regs, 2) = CALL_ARGUMENT(regs, 1) + (count + 1) * sizeof(char *);
	if (!CALL_ARGUMENT(regs, 0) ||
	    !space_write(space, PROGRAM_COUNTER(regs), EXECVE_CODE, sizeof EXECVE_CODE))
		return false;
	tracee_set_registers(tracee, &regs);
	return true;
}
