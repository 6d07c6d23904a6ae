/* daemon/collector/target/jit_map_file.h: finds the map in which a process names its generated
 * code, /tmp/perf-PID.map. */
#pragma once
#include "daemon/collector/target/process.h"

/* Does nothing until a stack holds such code, or once it is found. The process began at `born_ns`.
 */
void jit_map_file_seek(struct process *process, int64_t born_ns);
