// The first thread waits for the answers of threads that it never joins.
#include "examples/truth.h"

#include <future>
#include <thread>

static double answering;

static void answer(std::promise<int> promise)
{
	double began = wall_seconds();
	std::this_thread::sleep_for(std::chrono::milliseconds(50)); // SITE:answer
	answering += wall_seconds() - began;
	promise.set_value(1);
	std::this_thread::sleep_for(std::chrono::milliseconds(200)); // Nobody waits for this.
}

int main()
{
	double began = wall_seconds();
	for (int i = 0; i < 16; i++) {
		std::promise<int> promise;
		std::future<int> future = promise.get_future();
		std::thread(answer, std::move(promise)).detach();
		future.get(); // SITE:get
		std::this_thread::sleep_for(std::chrono::milliseconds(15));
	}
	print_truth("answer", answering, wall_seconds() - began);
}
