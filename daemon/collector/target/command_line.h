/* daemon/collector/target/command_line.h: keeps up with a process that rewrites its command line,
 * as servers do to name their children. */
#pragma once
#include "daemon/collector/target/process.h"

/* NULL unless a reading is due, and succeeds. It may be the next image's, so the caller first makes
 * sure that no exec has begun, and then gives it to origin_set_command(). The caller frees it. */
char *command_line_read(struct process *process, int64_t age_ns);
