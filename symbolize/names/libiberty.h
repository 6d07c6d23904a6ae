/* symbolize/names/libiberty.h: GNU's demanglers and character classes, wherever the system has
 * them. */
#pragma once
#include <stddef.h>

/* Keeps out libiberty's main header, whose allocation functions have the same names as ours. */
#define LIBIBERTY_H

#if __has_include(<libiberty/demangle.h>)
#include <libiberty/ansidecl.h>
#include <libiberty/demangle.h>
#else /* As on Fedora. */
#include <ansidecl.h>
#include <demangle.h>
#endif

#if __has_include(<libiberty/safe-ctype.h>)
#include <libiberty/safe-ctype.h>
#elif __has_include(<safe-ctype.h>)
#include <safe-ctype.h>
#else
#include <ctype.h>
#define ISUPPER(c) isupper((unsigned char)(c))
#define ISLOWER(c) islower((unsigned char)(c))
#endif
