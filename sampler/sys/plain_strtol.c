/* glibc's headers since 2.38 turn strtol into a symbol that no earlier glibc has. These stand in
 * for it, so that a sampler that was built on a new system loads into a container with an older
 * one. */
#include <features.h>

#if __GLIBC_PREREQ(2, 38)
long plain_strtol(const char *text, char **end, int base) __asm__("strtol");
unsigned long long plain_strtoull(const char *text, char **end, int base) __asm__("strtoull");
__typeof__(plain_strtol) __isoc23_strtol;
__typeof__(plain_strtoull) __isoc23_strtoull;

long __isoc23_strtol(const char *text, char **end, int base)
{
	return plain_strtol(text, end, base);
}

unsigned long long __isoc23_strtoull(const char *text, char **end, int base)
{
	return plain_strtoull(text, end, base);
}
#endif
