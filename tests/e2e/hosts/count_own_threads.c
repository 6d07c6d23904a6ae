// Counts the entries of /proc/self/task and expects to be alone, as sandboxes
// and fork-safety checks do. A profiler's background thread shows up there.
#include "busy.h"

#include <dirent.h>

static int count_threads(void)
{
	int count = 0;
	DIR *tasks = opendir("/proc/self/task");
	CHECK(tasks);
	for (struct dirent *entry; (entry = readdir(tasks));)
		count += entry->d_name[0] != '.';
	closedir(tasks);
	return count;
}

int main(void)
{
	CHECK(count_threads() == 1);
	busy_work(400 * MS);
	CHECK(count_threads() == 1);
	return ok();
}
