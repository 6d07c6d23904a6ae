// Retries poll after EINTR with the whole timeout again, as many libraries do.
// If samples interrupt it more often than that, the timeout never expires.
#include "busy.h"

#include <poll.h>

static void *waits(void *unused)
{
	while (poll(NULL, 0, 200) != 0)
		CHECK(errno == EINTR);
	return unused;
}

int main(void)
{
	work_and_wait(waits);
	return ok();
}
