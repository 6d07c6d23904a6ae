/* The files of /proc/PID/task/TID: the input is every one of them. */
#include "daemon/procfs.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

void fuzz(struct bytes input)
{
	only_file = file_of(input);
	struct task task = task_of(1, 1);
	struct schedule schedule;
	struct waiting_call call;
	struct task_status status;
	char name[WIRE_NAME_SIZE] = "";
	task_read_schedule(&task, &schedule);
	task_read_call(&task, &call);
	task_read_status(&task, &status);
	procfs_own_tid(1, 1);
	task_read_name(&task, name);
	REQUIRE(memchr(name, '\0', sizeof name));
	task_close(&task);
}
