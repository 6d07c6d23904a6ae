#include "cli/record/program.h"

#include "common/cleanup.h"
#include "common/elf/elf_dynamic.h"
#include "common/memory.h"
#include "common/text.h"

#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

char *program_find(const char *command)
{
	if (strchr(command, '/'))
		return xstrdup(command);
	const char *path = getenv("PATH");
	AUTO_FREE char *folders = xstrdup(path ? path : "/bin:/usr/bin");
	for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
		AUTO_FREE char *file = xasprintf("%s/%s", *folder ? folder : ".", command);
		struct stat status;
		if (access(file, X_OK) == 0 && stat(file, &status) == 0 && S_ISREG(status.st_mode))
			return TAKE(file);
	}
	return NULL;
}

static bool is_script(int fd)
{
	char start[2];
	return pread(fd, start, sizeof start, 0) == sizeof start && memcmp(start, "#!", 2) == 0;
}

/* By the kernel's rules. */
static bool gains_privileges(const char *path)
{
	enum { SETS_GROUP = S_ISGID | S_IXGRP };
	struct stat status;
	struct statvfs mount;
	if (stat(path, &status) != 0 || (statvfs(path, &mount) == 0 && mount.f_flag & ST_NOSUID))
		return false;
	bool sets_ids = (status.st_mode & S_ISUID && status.st_uid != getuid()) ||
			((status.st_mode & SETS_GROUP) == SETS_GROUP && status.st_gid != getgid());
	return (sets_ids && prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1) ||
	       (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0);
}

struct program_traits program_inspect(const char *command)
{
	struct program_traits traits = { 0 };
	AUTO_FREE char *path = program_find(command);
	if (!path)
		return traits;
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (!is_script(fd) && gains_privileges(path))
		traits.ignores_preload = "it is set-user-ID, set-group-ID or has capabilities";
	struct elf_image *file;
	struct error err;
	if (fd < 0 || !elf_image_open(fd, &file, &err))
		return traits;
	AUTO(dynamic_info_free) struct dynamic_info info = dynamic_info_read(file);
	bool uses_musl = info.interpreter && strstr(info.interpreter, "ld-musl");
	if (!traits.ignores_preload && (info.is_static || uses_musl))
		traits.lacks_glibc = uses_musl ? "it uses musl" : "it is statically linked";
	traits.needs_no_library = info.interpreter && !info.needed.count && !traits.ignores_preload;
	ARRAY_FOREACH(name, info.needed)
		traits.uses_shared_asan |= text_starts_with(*name, "libasan.") ||
					   text_starts_with(*name, "libclang_rt.asan");
	elf_image_close(file);
	return traits;
}
