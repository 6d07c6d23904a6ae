// Usage: restrict WHAT COMMAND... Runs the command with one thing refused.
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

// Refuses the call where its third argument has all of these bits.
static int refuse(unsigned number, unsigned bits)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 4),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
		BPF_STMT(BPF_ALU | BPF_AND | BPF_K, bits),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, bits, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { sizeof rules / sizeof *rules, rules };
	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	       prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

static int hide_clock_sources(void)
{
	return unshare(CLONE_NEWUSER | CLONE_NEWNS) ||
	       mount("/usr", "/sys/devices/system/clocksource", NULL, MS_BIND | MS_REC, NULL);
}

int main(int argc, char **argv)
{
	int failed = argc < 3			     ? 1
		     : strcmp(argv[1], "memfd") == 0 ? refuse(SYS_memfd_create, 0)
		     : strcmp(argv[1], "writable code") == 0
			     ? refuse(SYS_mprotect, PROT_WRITE | PROT_EXEC)
			     : hide_clock_sources();
	if (!failed)
		execvp(argv[2], argv + 2);
	perror("restrict");
	return 1;
}
