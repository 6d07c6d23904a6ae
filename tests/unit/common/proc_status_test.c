#include "common/os/proc_status.h"
#include "common/os/signal_set.h"
#include "tests/unit/suite.h"

#include <errno.h>
#include <grp.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

static void do_nothing(int signo)
{
	(void)signo;
}

START_TEST(it_agrees_with_the_system_calls)
{
	/* Where that is allowed, the groups push the later fields far back. */
	enum { MANY = 5000, FIRST = 1000000 };
	static gid_t groups[MANY];
	for (size_t i = 0; i < MANY; i++)
		groups[i] = FIRST + i;
	bool has_many = setgroups(MANY, groups) == 0;
	prctl(PR_SET_NAME, "a\tb\nTgid:\t1");
	signal(SIGUSR1, SIG_IGN);
	signal(SIGUSR2, do_nothing);
	usleep(1000);

	struct proc_status status;
	group_list found = { 0 };
	ck_assert(proc_status_read_with_groups(getpid(), gettid(), &status, &found));
	ck_assert_str_eq(status.name, "a\tb\\nTgid:\t1");
	ck_assert_int_eq(status.state, 'R');
	ck_assert_int_eq(status.process, getpid());
	ck_assert_int_eq(status.parent, getppid());
	ck_assert_int_eq(status.own_tid, gettid());
	ck_assert_int_eq(status.user.effective, geteuid());
	ck_assert_int_eq(status.group.real, getgid());
	uint64_t both = SIGNAL_BIT(SIGUSR1) | SIGNAL_BIT(SIGUSR2);
	ck_assert_int_eq(status.ignored & both, SIGNAL_BIT(SIGUSR1));
	ck_assert_int_eq(status.caught & both, SIGNAL_BIT(SIGUSR2));
	ck_assert_int_gt(status.sleeps + status.preemptions, 0);
	ck_assert_int_eq(found.count, getgroups(0, NULL));
	ck_assert(!has_many || found.items[MANY - 1] == FIRST + MANY - 1);
	free(found.items);
}
END_TEST

START_TEST(a_thread_that_is_not_there_gives_zeros)
{
	struct proc_status status = { .state = 'R' };
	ck_assert(!proc_status_read(getpid(), getppid(), &status));
	ck_assert_int_eq(errno, ENOENT);
	ck_assert_int_eq(status.state, 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, it_agrees_with_the_system_calls);
	tcase_add_test(tests, a_thread_that_is_not_there_gives_zeros);
}
