/* Which of the kernel's rules, if any, keeps us from a process. */
#include "attach/attach.h"
#include "attach/perf_engine.h"
#include "attach/process_facts.h"
#include "attach/ptrace_engine.h"
#include "common/cleanup.h"
#include "common/elf/elf_image.h"
#include "common/memory.h"
#include "common/os/procfs.h"
#include "common/platform_x86_64.h"
#include "unwind/registers.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <signal.h>
#include <string.h>

#define OR_PRELOAD "or start the program with LD_PRELOAD=libsleepy.so"

static bool explain_absence(int pid, struct error *err)
{
	if (kill(pid, 0) != 0 && errno == ESRCH)
		return error_set(err, "there is no such process; `pgrep -a NAME` finds one's id");
	return error_set(err,
			 "/proc does not show it (hidepid); run sleepy as its user or as root");
}

static bool check_kind(int pid, const struct process_facts *facts, struct error *err)
{
	if (facts->process != pid)
		return error_set(err, "that is a thread of process %d; use --pid %d",
				 facts->process, facts->process);
	if (facts->is_kernel_thread)
		return error_set(err, "it is a kernel thread, which has no user stack; "
				      "`perf record` profiles the kernel");
	if (pid == getpid())
		return error_set(err, "that is sleepy itself");
	return procfs_live_thread(pid) ||
	       error_set(err, "it has ended, and only waits for its parent to notice");
}

static bool explain_denial(const struct process_facts *facts, const struct process_facts *own,
			   struct error *err)
{
	long scope = kernel_setting("yama/ptrace_scope");
	const struct passwd *user = getpwuid(facts->uid);
	AUTO_FREE char *name = user ? xstrdup(user->pw_name) : xasprintf("%u", facts->uid);
	if (scope >= 3)
		return error_set(err, "Yama forbids it to everyone until the next boot "
				      "(kernel.yama.ptrace_scope is 3); start the program with "
				      "LD_PRELOAD=libsleepy.so");
	if (getuid() == 0 && !own->may_trace_anyone)
		return error_set(err,
				 "root lacks CAP_SYS_PTRACE here; run sleepy as user %s, or "
				 "start the container with --cap-add SYS_PTRACE",
				 name);
	if (facts->uid != getuid())
		return error_set(err,
				 "it belongs to another user, %s, and the ptrace rules admit "
				 "only that user and root; run sleepy as %s, or with sudo",
				 name, name);
	if (facts->has_other_ids || facts->gid != getgid())
		return error_set(err,
				 "it runs with another group, or is set-user-ID, so the ptrace "
				 "rules admit only root; run sleepy with sudo");
	if (!facts->is_dumpable)
		return error_set(err, "it is not dumpable (it has changed its user, or called "
				      "prctl(PR_SET_DUMPABLE, 0)), so the ptrace rules admit only "
				      "root; run sleepy with sudo");
	if (facts->capabilities & ~own->capabilities)
		return error_set(err,
				 "it has capabilities that sleepy lacks; run sleepy with sudo");
	if (scope > 0)
		return error_set(err,
				 "Yama forbids it (kernel.yama.ptrace_scope is %ld); run sleepy "
				 "with sudo, set that to 0, " OR_PRELOAD,
				 scope);
	return error_set(err, "a security module, such as SELinux or AppArmor, or a user namespace "
			      "forbids reading it; run sleepy with sudo, " OR_PRELOAD);
}

static bool check_access(int pid, const struct process_facts *facts, struct error *err)
{
	AUTO_CLOSE int memory = procfs_open(pid, "mem");
	if (memory >= 0)
		return true;
	if (errno != EACCES && errno != EPERM)
		return error_from_errno(err, errno, "its memory cannot be opened");
	struct process_facts own = { 0 };
	process_facts_read(getpid(), &own);
	return explain_denial(facts, &own, err);
}

static bool check_machine(int pid, struct error *err)
{
	AUTO_CLOSE int fd = procfs_open(pid, "exe");
	Elf64_Ehdr header;
	return pread(fd, &header, sizeof header, 0) != sizeof header ||
	       header.e_ident[EI_CLASS] == ELFCLASS64 ||
	       error_set(err, "it is a 32-bit program; only " MACHINE_NAME " ones can be profiled");
}

static char *explain_perf(int reason)
{
	long level = kernel_setting("perf_event_paranoid");
	if (level > 2 && reason == EACCES)
		return xasprintf("kernel.perf_event_paranoid is %ld, and perf needs 2 or less",
				 level);
	return xasprintf("the system refuses perf_event_open (%s)", strerror(reason));
}

static bool choose_engine(struct attach_plan *plan, int tracer, struct error *err)
{
	int reason = plan->engine == ATTACH_PTRACE
			     ? 0
			     : perf_engine_check(procfs_live_thread(plan->pid));
	AUTO_FREE char *no_perf = reason ? explain_perf(reason) : NULL;
	if (no_perf && plan->engine == ATTACH_PERF)
		return error_set(err, "%s; leave out --engine perf, and ptrace is used", no_perf);
	bool may_stop = !tracer && stops_are_allowed();
	if (plan->engine != ATTACH_PTRACE && !no_perf) {
		plan->engine = may_stop ? plan->engine : ATTACH_PERF;
		return true;
	}
	plan->engine = ATTACH_PTRACE;
	if (may_stop)
		return true;
	if (tracer)
		error_set(err,
			  "it is already traced by process %d, and ptrace admits one tracer; "
			  "detach that one%s",
			  tracer, no_perf ? "" : ", or use --engine perf");
	else
		error_set(err,
			  "a seccomp filter forbids ptrace; allow it (in a container, "
			  "--cap-add SYS_PTRACE)%s",
			  plan->command ? "" : ", " OR_PRELOAD);
	return no_perf && error_prefix(err, "%s", no_perf);
}

bool attach_check(struct attach_plan *plan, struct error *err)
{
	struct process_facts facts;
	if (!procfs_shows_schedules() || procfs_find_process(getpid(), -1) != getpid())
		return error_set(err,
				 "/proc is missing, has no schedstat files, or belongs to another "
				 "PID namespace; mount this namespace's own");
	if (!process_facts_read(plan->pid, &facts))
		return explain_absence(plan->pid, err);
	return check_kind(plan->pid, &facts, err) && check_access(plan->pid, &facts, err) &&
	       check_machine(plan->pid, err) && choose_engine(plan, facts.tracer, err);
}
