// Asks whether seccomp() exists as libseccomp does, by a call that the kernel refuses.
#include "tests/e2e/programs/common.h"

#include <linux/seccomp.h>
#include <sys/syscall.h>

int main(void)
{
	REQUIRE(syscall(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 1, NULL) < 0);
	burn(0.1);
	return 0;
}
