#include "cli/record_program.h"

#include "cli/elf_dynamic.h"
#include "common/cleanup.h"
#include "common/memory.h"
#include "common/text.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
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

static bool gains_privileges(const char *path)
{
	struct stat status;
	if (stat(path, &status) != 0)
		return false;
	return (status.st_mode & S_ISUID && status.st_uid != getuid()) ||
	       (status.st_mode & S_ISGID && status.st_gid != getgid()) ||
	       (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0);
}

struct program_traits program_inspect(const char *command)
{
	struct program_traits traits = { 0 };
	AUTO_FREE char *path = program_find(command);
	if (!path)
		return traits;
	if (gains_privileges(path))
		traits.ignores_preload = "it is set-user-ID, set-group-ID or has capabilities";
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct elf_image *file;
	struct error err;
	if (fd < 0 || !elf_image_open(fd, &file, &err))
		return traits;
	AUTO(dynamic_info_free) struct dynamic_info info = dynamic_info_read(file);
	traits.is_static = info.is_static && !traits.ignores_preload;
	ARRAY_FOREACH(name, info.needed)
		traits.uses_shared_asan |= text_starts_with(*name, "libasan.") ||
					   text_starts_with(*name, "libclang_rt.asan");
	elf_image_close(file);
	return traits;
}
