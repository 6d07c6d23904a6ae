#include <cstdio>
#include <stdexcept>
#include <vector>

namespace geometry
{
struct Shape {
	virtual ~Shape()
	{
		std::puts("gone"); // RAN
	}
	virtual int area(int scale) const
	{
		if (scale < 0)
			throw std::range_error("negative"); // RAN
		return scale;
	}
	int area(int width, int height) const
	{
		return width * height; // NEVER
	}
};
} // namespace geometry

struct Guard {
	std::vector<int> held;
	explicit Guard(int count) : held(count)
	{
		if (count > 5) {
			std::puts("many"); // NEVER
		}
	} // RAN
};

template <typename T> static T twice(T value)
{
	return value + value; // RAN
}

static int early = std::puts("early");

int main(int argc, char **)
{
	std::vector<int> scales{ 1, -1 };
	geometry::Shape shape;
	Guard guard(argc);
	auto unused = [&](int n) {
		return shape.area(n, n) + twice(1.5); // NEVER
	};
	try {
		for (int scale : scales)
			shape.area(twice(scale));
		std::puts("unreached"); // NEVER
	} catch (const std::range_error &) {
		std::puts("caught"); // RAN
	}
	return argc > 5 ? unused(early) : 0;
}
