#include "daemon/collector/waits/kin.h"

#include <utlist.h>

static struct process *processes;
static uint64_t changes;

void kin_add(struct process *process)
{
	DL_APPEND2(processes, process, previous_kin, next_kin);
	changes++;
}

void kin_remove(struct process *process)
{
	if (!process->previous_kin)
		return;
	DL_DELETE2(processes, process, previous_kin, next_kin);
	process->previous_kin = process->next_kin = NULL;
	changes++;
}

struct process *kin_first(void)
{
	return processes;
}

uint64_t kin_changes(void)
{
	return changes;
}
