// A little of everything that the symboliser and the unwinder read, for a small ELF seed.
extern "C" int imported(int);

namespace shapes
{
template <class Number> struct Box {
	Number side;
	Number area() const
	{
		return side * imported(side);
	}
};
} // namespace shapes

int total(int count)
{
	alignas(64) volatile int realigned[64] = {};
	int sum = realigned[count];
	for (int i = 0; i < count; i++)
		sum += shapes::Box<int>{ i }.area();
	return sum;
}
