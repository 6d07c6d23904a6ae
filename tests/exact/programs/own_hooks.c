// A tracer of the program's own, which prints what it is told and from where it is called.
#include <stdio.h>

#define HOOK __attribute__((no_instrument_function)) void

HOOK __cyg_profile_func_enter(void *function, void *site)
{
	(void)site;
	printf("enter %td\n", (char *)__builtin_return_address(0) - (char *)function);
}

HOOK __cyg_profile_func_exit(void *function, void *site)
{
	printf("exit %d\n", function && site);
}
