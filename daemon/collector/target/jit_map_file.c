#include "daemon/collector/target/jit_map_file.h"

#include "common/cleanup.h"
#include "common/os/maps_line.h"
#include "common/os/root.h"
#include "common/text.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

static int open_own_file(const struct process *process, int root, const char *path, int64_t born_ns)
{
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

static int open_in_either_root(const struct process *process, const char *path, int64_t born_ns)
{
	AUTO_CLOSE int root = procfs_open_other_root(process->procfs_pid);
	int fd = root == OWN_ROOT ? -1 : open_own_file(process, root, path, born_ns);
	return fd < 0 && (uint32_t)process->pid == process->own_pid
		       ? open_own_file(process, OWN_ROOT, path, born_ns)
		       : fd;
}

/* A compiler maps it, so that profilers can find it. The caller frees the path; NULL if none. */
static char *find_dump(const struct process *process)
{
	AUTO_FREE char *name = xasprintf("/jit-%u.dump", process->own_pid), *text = NULL;
	AUTO_CLOSE int fd = process->procfs_pid ? procfs_open(process->procfs_pid, "maps") : -1;
	FILE *maps = fd < 0 ? NULL : fdopen(take_fd(&fd), "r");
	char *path = NULL;
	struct maps_line line;
	for (size_t room = 0; maps && !path && getline(&text, &room, maps) > 0;)
		if (maps_line_parse(text, &line) && text_ends_with(line.path, name))
			path = xstrdup(line.path);
	if (maps)
		fclose(maps);
	return path;
}

void jit_map_file_seek(struct process *process, int64_t born_ns)
{
	struct binary *generated = process->space.generated;
	if (!generated || generated->fd >= 0)
		return;
	/* A dump is begun with the compiler, so one that is not there soon will hardly come. */
	process->jit_searches++;
	AUTO_FREE char *dump = process->jit_searches & (process->jit_searches - 1)
				       ? NULL
				       : find_dump(process),
		       *map = xasprintf("/tmp/perf-%u.map", process->own_pid);
	generated->fd = dump ? open_in_either_root(process, dump, born_ns) : -1;
	if (generated->fd < 0)
		generated->fd = open_in_either_root(process, map, born_ns);
}
