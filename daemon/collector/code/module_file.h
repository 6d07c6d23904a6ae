/* daemon/collector/code/module_file.h: getting hold of the very file that a process has loaded. */
#pragma once
#include "common/error.h"
#include "daemon/collector/code/binary.h"

/* Returns a descriptor, or -1. Where the file has gone or changed, it is rebuilt from the
 * process's memory if that can be read, without its symbol table and debug information.
 * `problem` is set in both cases. The caller frees *path, which is the module's unless that means
 * something else to each process, as /proc/self/fd/3 does. */
int module_file_open(const struct wire_module *module, const struct file_sources *sources,
		     char **path, struct error *problem);
