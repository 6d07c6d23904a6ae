// Was linked long ago: its timer_t is an int, and its posix_spawn runs scripts without a #! line.
// A plugin that it loads today gets the current versions of both.
#include "busy.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <spawn.h>
#include <sys/mman.h>

int first_timer_create(clockid_t clock, struct sigevent *event, int *timer);
int first_timer_settime(int timer, int flags, const struct itimerspec *, struct itimerspec *);
__typeof__(timer_create) librt_timer_create;
__typeof__(posix_spawn) first_posix_spawn, first_posix_spawnp;
__asm__(".symver first_timer_create, timer_create@GLIBC_2.2.5");
__asm__(".symver first_timer_settime, timer_settime@GLIBC_2.2.5");
__asm__(".symver librt_timer_create, timer_create@GLIBC_2.3.3");
__asm__(".symver first_posix_spawn, posix_spawn@GLIBC_2.2.5");
__asm__(".symver first_posix_spawnp, posix_spawnp@GLIBC_2.2.5");

static void use_timers(void)
{
	struct sigevent quiet = { .sigev_notify = SIGEV_NONE };
	const struct itimerspec soon = { .it_value.tv_sec = 1 };
	int small[2] = { -1, -1 };
	CHECK(first_timer_create(CLOCK_MONOTONIC, &quiet, small) == 0 && small[1] == -1);
	CHECK(first_timer_settime(small[0], 0, &soon, NULL) == 0);
	for (int i = 0; i < 2; i++) {
		timer_t timer;
		memset(&timer, 0x55, sizeof timer);
		CHECK((i ? librt_timer_create : timer_create)(CLOCK_MONOTONIC, &quiet, &timer) ==
		      0);
		CHECK(timer_settime(timer, 0, &soon, NULL) == 0);
	}
}

static void run_script(void)
{
	char path[64], *command[] = { path, NULL };
	int script = memfd_create("script", 0);
	CHECK(dprintf(script, "exit 7\n") > 0);
	snprintf(path, sizeof path, "/proc/self/fd/%d", script);
	pid_t child;
	CHECK(posix_spawn(&child, path, NULL, NULL, command, environ) == ENOEXEC);
	CHECK(posix_spawnp(&child, path, NULL, NULL, command, environ) == ENOEXEC);
	CHECK(first_posix_spawn(&child, path, NULL, NULL, command, environ) == 0);
	CHECK(wait_status(child) == 7);
	CHECK(first_posix_spawnp(&child, path, NULL, NULL, command, environ) == 0);
	CHECK(wait_status(child) == 7);
}

int main(void)
{
	CHECK(dlerror() == NULL);
	CHECK(!dlsym(RTLD_DEFAULT, "pidfd_spawn") ==
	      (strverscmp(gnu_get_libc_version(), "2.39") < 0));
	use_timers();
	run_script();
	busy_work(200 * MS);
	return ok();
}
