#include "daemon/collector/target/command_line.h"

/* Each reading waits as long as the process has lived, within these. */
#define FIRST_READING_NS (50 * MILLISECOND_NS)
#define LONGEST_PAUSE_NS (8 * SECOND_NS)

char *command_line_read(struct process *process, int64_t age_ns)
{
	if (age_ns < MAX(process->command_due_ns, FIRST_READING_NS) || !process->procfs_pid ||
	    !process->awake.list.count)
		return NULL;
	process->command_due_ns = age_ns + MIN(age_ns, LONGEST_PAUSE_NS);
	return procfs_command(process->procfs_pid);
}
