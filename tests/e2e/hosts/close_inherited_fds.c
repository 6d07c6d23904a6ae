// Closes everything above stderr with close_range, then reuses the numbers: first
// for its own socket, at the end for copies of stdout. A profiler that keeps using
// those numbers steals data, sends samples to the wrong peer or spoils the output.
#include "busy.h"

#include <sys/socket.h>

static void claim_numbers(int source, int first)
{
	long limit = sysconf(_SC_OPEN_MAX);
	if (limit > 65536)
		limit = 65536;
	for (int fd = first; fd < limit; fd++)
		if (fd < 16 || (fd >= 100 && fd < 1024) || fd >= limit - 64)
			CHECK(dup2(source, fd) == fd);
}

int main(void)
{
	int ends[2];
	char received[64];
	busy_work(100 * MS);

	if (close_range(3, ~0u, 0) != 0)
		closefrom(3);
	CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
	CHECK(ends[0] == 3 && ends[1] == 4);
	claim_numbers(ends[0], 5);
	CHECK(write(ends[0], "ping", 4) == 4 && write(ends[1], "pong", 4) == 4);

	busy_work(300 * MS);

	CHECK(read(ends[0], received, sizeof received) == 4 && memcmp(received, "pong", 4) == 0);
	CHECK(read(ends[1], received, sizeof received) == 4 && memcmp(received, "ping", 4) == 0);
	claim_numbers(STDOUT_FILENO, 3);
	return ok();
}
