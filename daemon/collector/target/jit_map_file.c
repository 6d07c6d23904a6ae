#include "daemon/collector/target/jit_map_file.h"

#include "common/cleanup.h"
#include "common/os/root.h"

#include <fcntl.h>
#include <sys/stat.h>

static int open_jit_map(const struct process *process, int root, int64_t born_ns)
{
	AUTO_FREE char *path = xasprintf("/tmp/perf-%u.map", process->own_pid);
	AUTO_CLOSE int fd = procfs_open_code(process->procfs_pid, root, path,
					     O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
	struct stat status;
	/* Anyone can write to /tmp, and an earlier process may have had the same id. */
	int64_t born_unix_ns = clock_ns(CLOCK_REALTIME) - (clock_ns(CLOCK_MONOTONIC) - born_ns);
	bool is_its_own =
		fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
		status.st_uid == process->uid &&
		(process->is_resumed || timespec_ns(status.st_mtim) > born_unix_ns - SECOND_NS);
	return is_its_own ? take_fd(&fd) : -1;
}

void jit_map_file_seek(struct process *process, int64_t born_ns)
{
	struct binary *generated = process->space.generated;
	if (!generated || generated->fd >= 0)
		return;
	AUTO_CLOSE int root = procfs_open_other_root(process->procfs_pid);
	if (root != OWN_ROOT)
		generated->fd = open_jit_map(process, root, born_ns);
	if (generated->fd < 0 && (uint32_t)process->pid == process->own_pid)
		generated->fd = open_jit_map(process, OWN_ROOT, born_ns);
}
