#include "common/os/preload_check.h"

#include "common/cleanup.h"
#include "common/memory.h"
#include "common/os/procfs.h"
#include "common/text.h"

#include <elf.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define LIBRARY "libsleepy"

static bool has_loader(int pid, int vector)
{
	Elf64_auxv_t entries[64];
	ssize_t size = read(vector, entries, sizeof entries);
	for (size_t i = 0; size > 0 && i < (size_t)size / sizeof *entries; i++)
		if (entries[i].a_type == AT_BASE && entries[i].a_un.a_val)
			return true;
	/* It may have been run by name. One that has just ended shows nothing. */
	char program[PATH_MAX] = "";
	AUTO_FREE char *link = xasprintf("/proc/%d/exe", procfs_live_thread(pid));
	return readlink(link, program, sizeof program - 1) <= 0 ||
	       text_starts_with(text_base_name(program), "ld-");
}

/* The loader's name follows the program headers. */
static const char *explain_foreign_program(int pid)
{
	static const char musl[] = "/ld-musl-";
	char start[2048];
	AUTO_CLOSE int fd = procfs_open(pid, "exe");
	ssize_t size = read(fd, start, sizeof start);
	if (size < EI_NIDENT)
		return NULL;
	if (start[EI_CLASS] == ELFCLASS32)
		return "it is a 32-bit program";
	return memmem(start, size, musl, strlen(musl)) ? "it uses musl" : NULL;
}

/* True also if nothing at all is mapped. */
static bool maps_sampler(int pid)
{
	FILE *maps = fdopen(procfs_open(pid, "maps"), "r");
	if (!maps)
		return true;
	AUTO_FREE char *line = NULL;
	bool is_empty = true, is_found = false;
	for (size_t room = 0; !is_found && getline(&line, &room, maps) > 0; is_empty = false)
		is_found = strstr(line, "/" LIBRARY);
	fclose(maps);
	return is_found || is_empty;
}

static bool has_other_network(int pid)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/ns/net", pid);
	struct stat its, ours;
	return stat(path, &its) == 0 && stat("/proc/self/ns/net", &ours) == 0 &&
	       its.st_ino != ours.st_ino;
}

const char *preload_explain_failure(int pid)
{
	uint64_t fields[STAT_FIELDS];
	int tid = procfs_live_thread(pid);
	AUTO_CLOSE int vector = procfs_open(pid, "auxv");
	if (vector < 0)
		return errno == EACCES && tid && procfs_live_thread(pid)
			       ? "it is set-user-ID, another user's, or not dumpable"
			       : NULL;
	if (!tid || !procfs_read_stat(pid, tid, fields) || fields[STAT_END_CODE] <= 1)
		return NULL; /* It is in the middle of exec. */
	const char *foreign = explain_foreign_program(pid);
	if (foreign)
		return foreign;
	if (!has_loader(pid, vector))
		return "it is statically linked";
	/* In this order: a server may write its title over the variable once it has started. */
	if (!procfs_has_variable(pid, "LD_PRELOAD=", LIBRARY) && !maps_sampler(pid))
		return "its LD_PRELOAD was cleared or replaced";
	if (has_other_network(pid) && !procfs_has_variable(pid, "SLEEPY_SOCKET=", ""))
		return "it is in another network namespace";
	return NULL;
}
