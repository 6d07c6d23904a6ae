#pragma once

#define WIDE __attribute__((target("avx")))

struct large {
	long words[5];
};

struct pair {
	long first, second;
};

typedef double vector __attribute__((vector_size(32)));

double many(int a, int b, int c, int d, int e, int f, int g, int h, double x, struct large y);
double variadic(int count, ...);
_Complex long double precise(long double x);
struct pair paired(long x);
WIDE vector wide(vector a, vector b);
int indirect(void);
int is_free(void (*function)(void *));
long jumps_on(const char *text);
