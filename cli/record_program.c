#include "cli/record_program.h"

#include "common/cleanup.h"
#include "common/memory.h"
#include "common/text.h"
#include "unwind/elf_image.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

static char *find_in_path(const char *command)
{
	if (strchr(command, '/'))
		return xstrdup(command);
	const char *path = getenv("PATH");
	AUTO_FREE char *folders = xstrdup(path ? path : "/bin:/usr/bin");
	for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
		AUTO_FREE char *file = xasprintf("%s/%s", *folder ? folder : ".", command);
		if (access(file, X_OK) == 0)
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

static const Elf64_Phdr *find_segment(const struct elf_image *file, uint32_t type)
{
	const Elf64_Phdr *segment;
	for (size_t i = 0; (segment = elf_image_segment(file, i)) && segment->p_type != type; i++)
		continue;
	return segment;
}

/* Whether an entry of the dynamic section with this tag names something that starts so. */
static bool has_dynamic_name(struct elf_image *file, int64_t tag, const char *prefix)
{
	const Elf64_Phdr *segment = find_segment(file, PT_DYNAMIC);
	Elf64_Dyn entries[512];
	size_t count = segment ? MIN(segment->p_filesz / sizeof *entries, COUNT_OF(entries)) : 0;
	if (!count || !elf_image_read(file, segment->p_vaddr, entries, count * sizeof *entries))
		return false;
	uint64_t strings = 0;
	for (size_t i = 0; i < count; i++)
		if (entries[i].d_tag == DT_STRTAB)
			strings = entries[i].d_un.d_ptr;
	for (size_t i = 0; i < count; i++) {
		char name[32] = "";
		if (entries[i].d_tag == tag &&
		    elf_image_read(file, strings + entries[i].d_un.d_val, name, strlen(prefix)) &&
		    text_starts_with(name, prefix))
			return true;
	}
	return false;
}

struct program_traits program_inspect(const char *command)
{
	struct program_traits traits = { NULL, false };
	AUTO_FREE char *path = find_in_path(command);
	if (!path)
		return traits;
	if (gains_privileges(path))
		traits.ignores_preload = "it is set-user-ID, set-group-ID or has capabilities";
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct elf_image *file;
	struct error err;
	if (fd < 0 || !elf_image_open(fd, &file, &err))
		return traits;
	if (!find_segment(file, PT_INTERP) && !has_dynamic_name(file, DT_SONAME, "ld-"))
		traits.ignores_preload = "it is statically linked";
	traits.uses_shared_asan = has_dynamic_name(file, DT_NEEDED, "libasan.") ||
				  has_dynamic_name(file, DT_NEEDED, "libclang_rt.asan");
	elf_image_close(file);
	return traits;
}
