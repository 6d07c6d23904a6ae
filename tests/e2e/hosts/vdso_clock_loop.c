// Spends about half its time reading the clock, which runs in the kernel's vDSO.
// That code has no file on disk, and unwinders have crashed in it or lost its callers.
#include "busy.h"

#include <sys/time.h>

int main(void)
{
	int64_t previous = now_us();
	for (int i = 0; i < 3000; i++) {
		for (int j = 0; j < 1500; j++) {
			struct timeval day;
			int64_t now = now_us();
			CHECK(now >= previous && gettimeofday(&day, NULL) == 0);
			previous = now;
		}
		busy_work(100);
	}
	return ok();
}
