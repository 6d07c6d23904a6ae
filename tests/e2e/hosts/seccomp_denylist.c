// Forbids, on pain of death, the calls that a profiler needs and it does not. Then it starts a
// thread, loads a library, forks and execs, at each of which a profiler would make them.
#include "busy.h"

#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define DENY(name)                                             \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), \
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)

static void *work(void *unused)
{
	busy_work(20 * MS);
	return unused;
}

int main(int argc, char **argv)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		DENY(memfd_create),
		DENY(timer_create),
		DENY(timer_delete),
		DENY(perf_event_open),
		DENY(process_vm_readv),
		DENY(getrusage),
		DENY(sigaltstack),
		DENY(close_range),
		DENY(prctl),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof rules / sizeof *rules, rules };
	if (argc > 1) {
		run_threads(1, work);
		return ok();
	}
	CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, NULL) == -1 && errno == EFAULT);
	CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter) == 0);
	busy_work(300 * MS);
	run_threads(1, work);
	CHECK(dlopen("libm.so.6", RTLD_NOW));
	pid_t child = fork();
	if (child == 0)
		exit(work(NULL) != NULL);
	CHECK(wait_status(child) == 0);
	execl(argv[0], argv[0], "confined", (char *)NULL);
	CHECK(!"exec returned");
}
