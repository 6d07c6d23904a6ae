// Makes system calls that compute for many ticks, and return early if a signal is pending.
#include "busy.h"

#include <fcntl.h>
#include <sys/random.h>

int main(void)
{
	static char data[16 << 20];
	int zeros = open("/dev/zero", O_RDONLY);
	for (int i = 0; i < 4; i++) {
		CHECK(read(zeros, data, sizeof data) == sizeof data);
		CHECK(getrandom(data, sizeof data, 0) == sizeof data);
		busy_work(80 * MS);
	}
	return ok();
}
