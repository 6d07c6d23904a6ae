/* sampler/sys/glibc.h: what the sampler uses that only glibc has. A musl program inherits the
 * preload, and its loader would refuse to start it if these were not weak. Such a program is left
 * alone. */
#pragma once
#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <stdbool.h>
#include <stdlib.h>

extern void *__libc_stack_end; /* Points at argc, which argv follows. */
/* What pthread_atfork and at_quick_exit call. Those are linked in, and need these outright. */
int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
		      void *library);
int __cxa_at_quick_exit(void (*handler)(void), void *library);

#pragma weak __cxa_at_quick_exit
#pragma weak __libc_stack_end
#pragma weak __register_atfork
#pragma weak _r_debug
#pragma weak dlvsym
#pragma weak gnu_get_libc_version
#pragma weak on_exit

static inline bool has_glibc(void)
{
	return gnu_get_libc_version;
}
