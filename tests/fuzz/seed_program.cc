// A little of everything that the symbolizer and the unwinder read, for a small ELF seed.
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

#ifdef AS_C_LIBRARY
// Where `sleepy cover` puts its hooks. 13 is rt_sigaction.
asm(".globl _dl_debug_state, __libc_start_main\n"
    ".type _dl_debug_state, @function\n"
    ".type __libc_start_main, @function\n"
    "_dl_debug_state: ret\n"
    "__libc_start_main: mov $13, %eax; syscall; ret");
#endif
