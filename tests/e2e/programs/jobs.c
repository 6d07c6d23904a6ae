/* jobs: a worker that takes the name of each job, by turns in each way that there is. */
#include "common.h"

#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define JOB(name, rename)                    \
	KEEP static void name(void)          \
	{                                    \
		REQUIRE((rename) == 0);      \
		burn(0.04);                  \
		REQUIRE(usleep(40000) == 0); \
	}

JOB(parse, pthread_setname_np(pthread_self(), "parse"))
JOB(render, prctl(PR_SET_NAME, "render"))
JOB(store, syscall(SYS_prctl, PR_SET_NAME, "store"))

static void *work(void *unused)
{
	for (int round = 0; round < 8; round++) {
		parse();
		render();
		store();
	}
	return unused;
}

int main(void)
{
	pthread_t worker;
	REQUIRE(pthread_create(&worker, NULL, work, NULL) == 0 && pthread_join(worker, NULL) == 0);
	return 0;
}
