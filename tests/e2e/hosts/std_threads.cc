// Works only in a std::thread and a std::async task while main waits.
// A profiler that samples just the main thread, or misses threads started from
// inside the C++ library, shows nothing but the wait.
#include "busy.h"

#include <future>
#include <thread>

static int work()
{
	busy_work(300 * MS);
	return 42;
}

int main()
{
	std::thread thread(work);
	std::future<int> answer = std::async(std::launch::async, work);
	thread.join();
	CHECK(answer.get() == 42);
	return ok();
}
