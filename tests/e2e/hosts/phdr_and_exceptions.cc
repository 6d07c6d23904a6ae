// Four threads walk the loaded libraries and throw exceptions through destructors.
// A sample that lands inside dl_iterate_phdr or the C++ unwinder can deadlock on
// their locks; a preloaded unwinder can also take over exception handling.
#include "busy.h"

#include <link.h>
#include <stdexcept>

struct Counted {
	int &destroyed;
	~Counted()
	{
		destroyed++;
	}
};

NOINLINE static void throw_from(int depth, int &destroyed)
{
	Counted counted{ destroyed };
	if (depth == 0)
		throw std::runtime_error("expected");
	if (depth > 0)
		throw_from(depth - 1, destroyed);
}

static int count_library(dl_phdr_info *, size_t, void *count)
{
	++*static_cast<int *>(count);
	return 0;
}

static void *storm(void *)
{
	for (int i = 0; i < 3000; i++) {
		int libraries = 0, destroyed = 0;
		for (int j = 0; j < 100; j++)
			dl_iterate_phdr(count_library, &libraries);
		CHECK(libraries >= 100);
		try {
			throw_from(4, destroyed);
			CHECK(!"returned without throwing");
		} catch (const std::runtime_error &) {
			CHECK(destroyed == 5);
		}
		busy_work(25);
	}
	return nullptr;
}

int main()
{
	run_threads(4, storm);
	return ok();
}
