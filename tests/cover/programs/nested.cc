// Functions inside one that runs, of which none is called.
#include <cstdio>
#include <functional>

int main(int argc, char **)
{
	std::function<int(int)> one_line = [&](int n) { return n + argc; };
	std::function<int(int, int)> longer = [&](int m, int n) {
		return m * n + argc; // NEVER
	};
	std::puts("between"); // RAN
	struct Local {
		static int negate(int n)
		{
			return -n; // NEVER
		}
	};
	std::puts("after"); // RAN
	return argc > 5 ? one_line(1) + longer(2, 3) + Local::negate(argc) : 0;
}
