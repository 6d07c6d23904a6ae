#include "symbolize/dwarf/split_dwarf.h"
#include "common/cleanup.h"
#include "common/file.h"
#include "common/os/root.h"
#include "symbolize/elf/problem.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

enum { FLAGS = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY };

static Dwarf_CU *first_skeleton(Dwarf *dwarf)
{
	Dwarf_CU *unit = NULL;
	uint8_t type;
	while (dwarf_get_units(dwarf, unit, &unit, NULL, &type, NULL, NULL) == 0)
		if (type == DW_UT_skeleton)
			return unit;
	return NULL;
}

/* Asking for the split unit makes libdw look for it, and keep a package open. */
static bool finds_split_unit(Dwarf *dwarf)
{
	Dwarf_CU *skeleton = dwarf ? first_skeleton(dwarf) : NULL;
	Dwarf_Die split = { 0 };
	return skeleton &&
	       dwarf_cu_info(skeleton, NULL, NULL, NULL, &split, NULL, NULL, NULL) == 0 &&
	       split.addr;
}

/* -1 if there is none. */
static int open_package(const struct elf_file *program, struct error *problem)
{
	AUTO_FREE char *real_path = root_real_path(program->root, program->path);
	const char *const paths[] = { program->path, real_path };
	for (size_t i = 0; i < COUNT_OF(paths) && paths[i]; i++) {
		AUTO_FREE char *path = xasprintf("%s.dwp", paths[i]);
		AUTO_CLOSE int fd = root_open(program->root, path, FLAGS);
		struct stat status;
		if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
			return take_fd(&fd);
		if (fd < 0 && errno == EACCES)
			NOTE_PROBLEM(problem, "no permission to read debug file %s", path);
	}
	return -1;
}

/* The module may be a copy, deleted or in a container, so for a moment its image and a link to the
 * package lie side by side in a folder of our own. */
static bool open_beside_package(struct dwarf_file *opened, int package, struct error *err)
{
	const char *scratch = getenv("TMPDIR") ?: P_tmpdir;
	AUTO_FREE char *folder = xasprintf("%s/sleepy-XXXXXX", scratch);
	if (!mkdtemp(folder))
		return error_from_errno(err, errno, "cannot create a folder in %s", scratch);
	AUTO_FREE char *path = xasprintf("%s/module", folder), *link = xasprintf("%s.dwp", path),
		       *target = xasprintf("/proc/self/fd/%d", package);
	bool is_laid_out =
		file_write(path, (struct bytes){ opened->image.data, opened->image.size },
			   FILE_PRIVATE, err) &&
		(symlink(target, link) == 0 ||
		 error_from_errno(err, errno, "cannot create %s", link));
	AUTO_CLOSE int fd = is_laid_out ? open(path, FLAGS) : -1;
	Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ_MMAP, NULL);
	Dwarf *dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
	bool is_found = finds_split_unit(dwarf) && elf_cntl(elf, ELF_C_FDREAD) == 0;
	unlink(link);
	unlink(path);
	rmdir(folder);

	dwarf_end(is_found ? opened->dwarf : dwarf);
	elf_end(is_found ? opened->elf : elf);
	if (is_found) {
		opened->dwarf = dwarf;
		opened->elf = elf;
	} else if (is_laid_out) {
		error_set(err, "it is from another build, or damaged");
	}
	return is_found;
}

static bool reads_packages(struct error *err)
{
	const char *version = dwfl_version(NULL);
	return strverscmp(version, "0.191") >= 0 ||
	       error_set(err, "that takes elfutils 0.191, and this is %s", version);
}

void split_dwarf_connect(struct dwarf_file *opened, const struct elf_file *file,
			 const struct elf_file *program, struct error *problem)
{
	if (!opened->dwarf || !first_skeleton(opened->dwarf))
		return;
	struct error refusal = { "" }, err;
	AUTO_CLOSE int package = open_package(program, &refusal);
	if (package >= 0 && reads_packages(&err) && open_beside_package(opened, package, &err))
		return;
	if (package >= 0)
		NOTE_PROBLEM(&refusal, "cannot read %s.dwp: %s", program->path, err.message);
	if (program->root != OWN_ROOT)
		NOTE_PROBLEM(&refusal,
			     "%s has split debug information, of which only a .dwp can be "
			     "read inside a container",
			     program->path);

	Dwarf *on_disk = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	if (on_disk) {
		dwarf_end(opened->dwarf);
		opened->dwarf = on_disk;
	}
	if (refusal.message[0] && !finds_split_unit(opened->dwarf))
		NOTE_PROBLEM(problem, "%s", refusal.message);
}
