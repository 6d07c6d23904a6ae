/* daemon/collector/code/module_file.h: getting hold of the very file that a process has loaded. */
#pragma once
#include "common/error.h"
#include "common/protocol/wire.h"

/* Where a module's file may be found besides its path. Each may be absent: 0 and -1. */
struct file_sources {
	int procfs_pid;
	int root; /* The process's; see common/os/root.h. */
	int memory_fd;
	int offered_fd;	     /* Stays the caller's. */
	uint64_t kept_bytes; /* Set by binary.c: of the files that only the collector keeps. */
};

/* Returns a descriptor, or -1. Where the file has gone or changed, it is rebuilt from the
 * process's memory if that can be read, without its symbol table and debug information.
 * `problem` is set in both cases. The caller frees *path, which is the module's unless that means
 * something else to each process, as /proc/self/fd/3 does. */
int module_file_open(const struct wire_module *module, const struct file_sources *sources,
		     char **path, struct error *problem);
