// Functions with every kind of argument and result, for importer.c.
#include "tests/exact/programs/library.h"

#include <stdarg.h>
#include <stdlib.h>

double many(int a, int b, int c, int d, int e, int f, int g, int h, double x, struct large y)
{
	return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + x + (double)y.words[4];
}

double variadic(int count, ...)
{
	va_list rest;
	va_start(rest, count);
	double sum = 0;
	while (count--)
		sum = 2 * sum + va_arg(rest, double);
	va_end(rest);
	return sum;
}

_Complex long double precise(long double x)
{
	return x / 3 + 2i * x;
}

struct pair paired(long x)
{
	return (struct pair){ x + 1, x + 2 };
}

WIDE vector wide(vector a, vector b)
{
	return a * b + a;
}

static int chosen(void)
{
	return 7;
}

static int (*choose(void))(void)
{
	return chosen;
}

int indirect(void) __attribute__((ifunc("choose")));

int is_free(void (*function)(void *))
{
	return function == free;
}

/* By its own name, whatever the headers would make of it. */
long plain_strtol(const char *text, char **end, int base) __asm__("strtol");

long jumps_on(const char *text)
{
	return plain_strtol(text, NULL, 10);
}
