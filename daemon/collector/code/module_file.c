#include "daemon/collector/code/module_file.h"

#include "common/cleanup.h"
#include "common/elf/elf_image.h"
#include "common/memory.h"
#include "common/os/faults.h"
#include "common/os/procfs.h"
#include "common/os/root.h"
#include "common/protocol/module_identity.h"
#include "common/protocol/paths.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

enum {
	/* `cp` overwrites a file in place, which an open descriptor does not survive. So small
	 * files that are not the system's are copied. Larger ones are symbolised as samples come.
	 */
	MAX_COPIED_FILE = 4 << 20,
	MAX_COPIES = 24 << 20,
	MAX_REBUILT_FILE = 512 << 20,
	CHUNK = 64 * 1024,
	FLAGS = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY,
};

#define DELETED " (deleted)"

static bool is_the_loaded_file(int fd, const struct wire_module *module, struct error *err)
{
	struct stat status;
	struct elf_image *file;
	if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
		return error_set(err, "it is not a regular file");
	if (!elf_image_open(fd, &file, err))
		return false;
	uint8_t id[WIRE_MAX_BUILD_ID];
	size_t id_size = elf_image_build_id(file, id);
	elf_image_close(file);
	uint64_t identity =
		id_size ? identity_from_build_id(id, id_size) : identity_from_file(&status);
	return identity == module->identity ||
	       error_set(err, "it is no longer the file that was loaded");
}

static int create_scratch_file(void)
{
	int fd = memfd_create("module", MFD_CLOEXEC);
	return fd >= 0 ? fd : open("/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
}

/* A copy lives in memory until its descriptor is closed. */
static int copy_if_small(int fd, uint64_t kept_bytes)
{
	struct stat before, after;
	if (fstat(fd, &before) != 0 || before.st_size > MAX_COPIED_FILE || kept_bytes > MAX_COPIES)
		return -1;
	AUTO_CLOSE int copy = create_scratch_file();
	off_t offset = 0;
	bool whole = sendfile(copy, fd, &offset, before.st_size) == before.st_size &&
		     fstat(fd, &after) == 0 &&
		     identity_from_file(&before) == identity_from_file(&after);
	return whole ? take_fd(&copy) : -1;
}

static char real_path[PATH_MAX];

static void note_real_path(int fd, const struct wire_module *module)
{
	AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", fd);
	if (path_within_process(module->path) &&
	    readlink(link, real_path, sizeof real_path - 1) > 0 &&
	    text_ends_with(real_path, DELETED))
		real_path[strlen(real_path) - strlen(DELETED)] = '\0';
}

/* Takes over `fd`, and returns it, a copy, or -1. */
static int accept_file(int fd, const struct wire_module *module, const struct file_sources *sources,
		       struct error *err)
{
	if (fd < 0) {
		error_from_errno(err, errno, "it cannot be opened");
		return -1;
	}
	AUTO_CLOSE int original = fd;
	if (descriptors_are_short(original, SPARE_FOR_WRITING)) {
		error_set(err, "the collector has too few descriptors");
		return -1;
	}
	if (!is_the_loaded_file(original, module, err))
		return -1;
	note_real_path(original, module);
	int copy = module->header.flags & WIRE_MODULE_MAY_VANISH
			   ? copy_if_small(original, sources->kept_bytes)
			   : -1;
	return copy >= 0 ? copy : take_fd(&original);
}

/* False also where that is not known, as after the process's end. */
static bool has_other_mounts(int pid)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/ns/mnt", pid);
	struct stat its, ours;
	return stat(path, &its) == 0 && stat("/proc/self/ns/mnt", &ours) == 0 &&
	       its.st_ino != ours.st_ino;
}

static int open_on_disk(const struct wire_module *module, const struct file_sources *sources,
			struct error *err)
{
	int fd = sources->offered_fd < 0
			 ? -1
			 : accept_file(fcntl(sources->offered_fd, F_DUPFD_CLOEXEC, 0), module,
				       sources, err);
	if (fd < 0 && sources->procfs_pid && module->header.flags & WIRE_MODULE_PROGRAM)
		fd = accept_file(procfs_open(sources->procfs_pid, "exe"), module, sources, err);
	int pid = sources->procfs_pid;
	const char *entry = path_within_process(module->path);
	if (fd < 0 && entry)
		return accept_file(procfs_open(pid, entry), module, sources, err);
	if (fd < 0)
		fd = accept_file(procfs_open_code(pid, sources->root, module->path, FLAGS), module,
				 sources, err);
	/* It may have loaded the file before a chroot. */
	if (fd < 0 && sources->root != OWN_ROOT && !has_other_mounts(pid))
		fd = accept_file(procfs_open_code(pid, OWN_ROOT, module->path, FLAGS), module,
				 sources, err);
	return fd;
}

static bool copy_memory(int memory_fd, uint64_t address, uint64_t size, int file, uint64_t offset)
{
	static char chunk[CHUNK];
	if (size > MAX_REBUILT_FILE || offset > MAX_REBUILT_FILE)
		return false;
	for (uint64_t done = 0; done < size; done += CHUNK) {
		ssize_t length = (ssize_t)MIN(size - done, CHUNK);
		if (pread(memory_fd, chunk, length, (off_t)(address + done)) != length ||
		    pwrite(file, chunk, length, (off_t)(offset + done)) != length)
			return false;
	}
	return true;
}

static int rebuild_from_memory(const struct wire_module *module, int memory_fd)
{
	AUTO_CLOSE int fd = create_scratch_file();
	struct elf_image *headers;
	struct error err;
	Elf64_Ehdr header;
	if (!copy_memory(memory_fd, module->image, (uint64_t)getpagesize(), fd, 0) ||
	    !elf_image_open(fd, &headers, &err))
		return -1;
	bool whole = true;
	const Elf64_Phdr *segment;
	for (size_t i = 0; whole && (segment = elf_image_segment(headers, i)); i++)
		if (segment->p_type == PT_LOAD)
			whole = copy_memory(memory_fd, module->bias + segment->p_vaddr,
					    segment->p_filesz, fd, segment->p_offset);
	elf_image_close(headers);
	if (!whole || pread(fd, &header, sizeof header, 0) != sizeof header)
		return -1;
	header.e_shoff = header.e_shnum = header.e_shstrndx = 0; /* Sections are not loaded. */
	/* Without a build id, nothing shows that another library has not taken its frame. */
	return pwrite(fd, &header, sizeof header, 0) == sizeof header &&
			       is_the_loaded_file(fd, module, &err)
		       ? take_fd(&fd)
		       : -1;
}

/* Every process on this kernel has the same one. */
static int copy_own_vdso(const struct wire_module *module)
{
	const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	if (!header)
		return -1;
	AUTO_CLOSE int fd = create_scratch_file();
	ssize_t size = (ssize_t)header->e_shoff + header->e_shnum * header->e_shentsize;
	struct error err;
	return write(fd, header, size) == size &&
			       (!module->build_id_size || is_the_loaded_file(fd, module, &err))
		       ? take_fd(&fd)
		       : -1;
}

int module_file_open(const struct wire_module *module, const struct file_sources *sources,
		     char **path, struct error *problem)
{
	struct error reason = { "it cannot be read" };
	memset(real_path, 0, sizeof real_path);
	int fd = module->header.flags & WIRE_MODULE_VDSO ? copy_own_vdso(module)
							 : open_on_disk(module, sources, &reason);
	const char *entry = path_within_process(module->path);
	*path = entry && !*real_path ? xasprintf("[%s]", entry)
				     : xstrdup(entry ? real_path : module->path);
	if (fd >= 0)
		return fd;
	fd = sources->memory_fd < 0 ? -1 : rebuild_from_memory(module, sources->memory_fd);
	error_set(problem, "%s, so %s", reason.message,
		  fd < 0 ? "its frames have no names"
			 : "it was read from memory, without its symbol table");
	return fd;
}
