#include "sampler/transport/trust.h"

#include "sampler/sys/kernel.h"
#include "sampler/sys/proc_file.h"

#include <fcntl.h>

enum { UNMAPPED_USER = 65534 };
#define MAP_OF_ALL_USERS "         0          0 4294967295\n"

enum trust trust_in(uid_t peer)
{
	if (peer == UNMAPPED_USER && proc_file_differs("/proc/self/uid_map", MAP_OF_ALL_USERS))
		return TRUST_UNKNOWN;
	return peer == 0 || peer == kernel_call(geteuid) ? TRUST_FULL : TRUST_NONE;
}

long trust_make_handle(int memfd)
{
	char path[PROC_PATH_SIZE];
	proc_path(path, "/proc/thread-self/fd/", memfd, "");
	return kernel_call(fchmod, memfd, 0600)
		       ?: kernel_call(openat, AT_FDCWD, path, O_PATH | O_CLOEXEC);
}
