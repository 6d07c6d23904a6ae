#include "daemon/collector/target/process.h"

#include "common/cleanup.h"

enum { MAX_WARNINGS = 16 };

void process_warn(struct process *process, const char *text)
{
	AUTO_FREE char *warning = xasprintf("%s: %s", process->origin->program, text);
	recording_comment(process->recording, "warning", warning);
	ARRAY_FOREACH(known, process->warnings)
		if (strcmp(*known, warning) == 0)
			return;
	if (process->warnings.count < MAX_WARNINGS)
		ARRAY_PUSH(process->warnings, TAKE(warning));
}

void process_lacks_stacks(struct process *process, const char *reason)
{
	if (process->lacks_stacks)
		return;
	process->lacks_stacks = true;
	AUTO_FREE char *text = xasprintf("blocked time has no stacks, because %s", reason);
	process_warn(process, text);
}

bool process_read(const struct process *process, uint64_t address, void *out, size_t size)
{
	return process->os->read_memory(process->memory_fd, out, size, (off_t)address) ==
	       (ssize_t)size;
}
