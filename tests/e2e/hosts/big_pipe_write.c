// Hands 4 MiB to a slow reader in a single blocking write.
// A signal after the first bytes makes the write return a short count, with no
// error and whether or not the handler has SA_RESTART.
#include "busy.h"

static char data[4 << 20];
static int ends[2];

static void *read_slowly(void *unused)
{
	static char chunk[65536];
	for (size_t total = 0; total < sizeof data;) {
		ssize_t count = read(ends[0], chunk, sizeof chunk);
		CHECK(count > 0);
		total += count;
		busy_work(count / 16);
	}
	return unused;
}

int main(void)
{
	busy_work(150 * MS);
	CHECK(pipe(ends) == 0);
	pthread_t reader = start_thread(read_slowly);
	CHECK(write(ends[1], data, sizeof data) == sizeof data);
	join_thread(reader);
	return ok();
}
