// Exceptions, which clang's hooks do not hear of, and classes to choose from.
#include <cstdio>
#include <stdexcept>
#include <vector>

#define APART __attribute__((noinline))

static volatile long sink;

namespace shapes
{
struct Circle {
	APART void area()
	{
		sink++;
	}
	APART void draw()
	{
		area();
	}
};

struct Square {
	APART void area()
	{
		sink++;
	}
	APART void draw()
	{
		area();
	}
};
} // namespace shapes

struct Guard {
	APART ~Guard()
	{
		sink++;
	}
};

APART static void thrower(const std::vector<int> &numbers)
{
	sink += numbers.at(sink + 1); // Throws from within the library.
}

APART static void middle()
{
	Guard guard;
	thrower(std::vector<int>(1));
}

APART static void after()
{
	volatile char room[5000];
	room[sink % sizeof room] = 0;
}

__attribute__((always_inline)) static inline void inlined()
{
	middle();
}

APART static void catcher()
{
	for (int i = 0; i < 100; i++) {
		try {
			inlined();
		} catch (const std::out_of_range &) {
			sink++;
		}
		after();
	}
}

int main()
{
	catcher();
	for (int i = 0; i < 1000; i++) {
		shapes::Circle().draw();
		shapes::Square().draw();
	}
	std::printf("%ld\n", sink);
}
