// A threaded program built with ThreadSanitizer, which defers signals and wraps the same calls.
// build: -fsanitize=thread
#include "busy.h"

static void *work(void *unused)
{
	busy_work(150 * MS);
	return unused;
}

int main(void)
{
	run_threads(2, work);
	return ok();
}
