// Double-forks a daemon that closes every descriptor, opens its own file onto low
// and high numbers, and works. The launcher checks the file after the daemon exits.
// A profiler still using its old descriptor numbers reads, writes or closes the file.
#include "busy.h"

#include <fcntl.h>
#include <sys/prctl.h>

static const char contents[] = "the daemon's own data";

static int is_claimed(long fd, long limit)
{
	return fd < 16 || (fd >= 100 && fd < 1024) || fd >= limit - 64;
}

static void run_daemon(const char *path)
{
	long limit = sysconf(_SC_OPEN_MAX);
	if (limit > 65536)
		limit = 65536;
	closefrom(0);
	CHECK(open(path, O_RDWR) == 0);
	CHECK(chdir("/") == 0);
	for (int fd = 1; fd < limit; fd++)
		CHECK(!is_claimed(fd, limit) || dup2(0, fd) == fd);

	busy_work(400 * MS);

	// All the copies share one offset, which any read or write would have moved.
	for (int fd = 0; fd < limit; fd++)
		CHECK(!is_claimed(fd, limit) || lseek(fd, 0, SEEK_CUR) == 0);
	exit(0);
}

int main(void)
{
	char path[4096], found[256];
	const char *directory = getenv("TMPDIR");
	snprintf(path, sizeof path, "%s/daemonize.XXXXXX", directory ? directory : P_tmpdir);
	int file = mkstemp(path);
	CHECK(file >= 0 && write(file, contents, sizeof contents) == sizeof contents);

	CHECK(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0); // so that the daemon can be waited for
	pid_t child = fork();
	if (child == 0) {
		CHECK(setsid() > 0);
		pid_t daemon = fork();
		if (daemon == 0)
			run_daemon(path);
		_exit(daemon < 0);
	}
	CHECK(wait_status(child) == 0);
	int daemon_status;
	CHECK(wait(&daemon_status) > 0);
	unlink(path);

	CHECK(pread(file, found, sizeof found, 0) == sizeof contents);
	CHECK(memcmp(found, contents, sizeof contents) == 0);
	CHECK(daemon_status == 0);
	return ok();
}
