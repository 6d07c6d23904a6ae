// With --gc-sections, the rows of `discarded` claim the addresses of the real code.
#include <stdio.h>

#define TEN(code) code code code code code code code code code code

static volatile int sum;

void discarded(void)
{
	TEN(TEN(TEN(sum += sum * 3;)))
}

int main(void)
{
	printf("%d\n", sum + 123456789); // RAN
}
