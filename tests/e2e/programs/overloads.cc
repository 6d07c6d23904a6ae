#include "common.h"

namespace shop
{
struct Cart {
	KEEP static void add(int)
	{
		burn(0.1);
	}
	KEEP static void add(const char *)
	{
		burn(0.1);
	}
	KEEP static void total(double)
	{
		burn(0.1);
	}
};
} // namespace shop

int main()
{
	shop::Cart::add(1);
	shop::Cart::add("one");
	shop::Cart::total(1);
}
