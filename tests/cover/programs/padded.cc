// Methods start at even addresses, so padding follows one of an odd size.
struct Padded {
	int odd();
	int even();
	int last();
};

int Padded::odd()
{
	return 1;
}

int Padded::even()
{
	__asm__("nop");
	return 2;
}

int Padded::last()
{
	return 3;
}

int main()
{
	return Padded().odd() - 1;
}
