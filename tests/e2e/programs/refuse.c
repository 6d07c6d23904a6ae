/* refuse CALL,... COMMAND...: runs the command with these system calls failing, as a container
 * might, or with "kill" among them being fatal, as under systemd. The filter binds only this
 * process and its descendants. */
#include "common.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

// clang-format off
#define CALL(name) { #name, SYS_##name }
// clang-format on

static const struct {
	const char *name;
	unsigned number;
} calls[] = {
	CALL(perf_event_open), CALL(timer_create), CALL(setitimer),   CALL(memfd_create),
	CALL(socket),	       CALL(pidfd_open),   CALL(close_range), CALL(process_vm_readv),
	CALL(ptrace),	       CALL(getrandom),	   CALL(pwrite64),    CALL(sched_setaffinity)
};

int main(int argc, char **argv)
{
	struct sock_filter rules[64] = { BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
						  offsetof(struct seccomp_data, nr)) };
	unsigned short count = 1;
	REQUIRE(argc > 2);
	unsigned verdict =
		strstr(argv[1], "kill") ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_ERRNO | EPERM;
	for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
		if (strstr(argv[1], calls[i].name)) {
			rules[count++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ,
								      calls[i].number, 0, 1);
			rules[count++] = (struct sock_filter)BPF_STMT(BPF_RET, verdict);
		}
	}
	const struct sock_filter poke[] = {
		BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_ptrace, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
		BPF_JUMP(BPF_JMP | BPF_JEQ, PTRACE_POKEDATA, 0, 1),
		BPF_STMT(BPF_RET, verdict),
	};
	for (size_t i = 0; strstr(argv[1], "poke") && i < sizeof poke / sizeof *poke; i++)
		rules[count++] = poke[i];
	rules[count++] = (struct sock_filter)BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW);
	REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ count, rules }) ==
		0);
	return execvp(argv[2], argv + 2);
}
