/* The broker, asked by a worker that has been taken over. */
#include "common/cleanup.h"
#include "common/memory.h"
#include "common/os/broker.h"
#include "common/protocol/rendezvous.h"
#include "daemon/service/workers/broker_process.h"
#include "tests/unit/suite.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>

enum { ALICE = 60001, BOB = 60002 };
enum trait { PLAIN, NO_SAMPLER, CAPABLE, UNDUMPABLE };

static void load_sampler(void)
{
	char path[] = "/tmp/libsleepy-XXXXXX";
	const uint64_t magic = RENDEZVOUS_MAGIC;
	int fd = mkstemp(path);
	unlink(path);
	if (write(fd, &magic, sizeof magic) != sizeof magic ||
	    mmap(NULL, sizeof magic, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0) == MAP_FAILED)
		_exit(1);
}

/* It makes itself undumpable when it gets a byte, answers each, and ends with the test. */
static int start_program(uid_t user, enum trait trait, int *channel)
{
	int ends[2];
	char byte = 0;
	ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
	int pid = fork();
	if (pid == 0) {
		dup2(ends[1], STDIN_FILENO);
		closefrom(STDIN_FILENO + 1);
		if (trait != NO_SAMPLER)
			load_sampler();
		prctl(PR_SET_KEEPCAPS, trait == CAPABLE);
		if (setresgid(user, user, user) != 0 || setresuid(user, user, user) != 0)
			_exit(1);
		prctl(PR_SET_DUMPABLE, trait != UNDUMPABLE);
		while (write(STDIN_FILENO, &byte, 1) == 1 && read(STDIN_FILENO, &byte, 1) == 1)
			prctl(PR_SET_DUMPABLE, 0);
		_exit(0);
	}
	close(ends[1]);
	ck_assert_int_eq(read(*channel = ends[0], &byte, 1), 1);
	return pid;
}

static void start_broker(uid_t user)
{
	struct error err;
	ck_assert(broker_start((struct user){ user, user }, &err));
}

static bool is_open(int fd)
{
	return fd >= 0 && close(fd) == 0;
}

static bool shows_call(int pid)
{
	char text[256];
	return broker_read_call(pid, pid, text, sizeof text);
}

START_TEST(without_a_broker_all_is_refused)
{
	ck_assert(!broker_take(getpid()) && errno == EACCES);
	ck_assert(!is_open(broker_open_code(0, "/bin/sh")) && !broker_has_died());
}
END_TEST

START_TEST(it_serves_only_its_users_plain_programs_that_have_the_sampler)
{
	static const struct {
		uid_t user;
		enum trait trait;
	} others[] = { { BOB, PLAIN },
		       { 0, PLAIN },
		       { ALICE, NO_SAMPLER },
		       { ALICE, CAPABLE },
		       { ALICE, UNDUMPABLE } };
	start_broker(ALICE);
	for (size_t i = 0; i < COUNT_OF(others); i++) {
		AUTO_CLOSE int channel = -1;
		int pid = start_program(others[i].user, others[i].trait, &channel);
		ck_assert_msg(!broker_take(pid), "program %zu", i);
		ck_assert(!is_open(broker_open_entry(pid, 0, "mem")) && !shows_call(pid));
	}
	broker_close();
}
END_TEST

START_TEST(it_opens_only_what_is_listed_and_while_that_is_dumpable)
{
	AUTO_CLOSE int channel = -1;
	int pid = start_program(ALICE, PLAIN, &channel);
	start_broker(ALICE);
	ck_assert(broker_take(pid) && shows_call(pid));
	AUTO_CLOSE int memory = broker_open_entry(pid, pid, "mem");
	ck_assert_int_eq(fcntl(memory, F_GETFL) & O_ACCMODE, O_RDONLY);
	ck_assert(!is_open(broker_open_entry(pid, 0, "environ")));
	ck_assert(!is_open(broker_open_entry(pid, 0, "../1/root")));
	ck_assert(!is_open(broker_open_entry(pid, getpid(), "root")));
	ck_assert(!is_open(broker_open_code(pid, "/bin/sh")));

	char byte = 0;
	ck_assert(write(channel, &byte, 1) == 1 && read(channel, &byte, 1) == 1);
	ck_assert(!shows_call(pid) && !is_open(broker_open_entry(pid, 0, "mem")));
	ck_assert(!is_open(broker_open_entry(pid, 0, "root")));
	broker_close();
}
END_TEST

START_TEST(roots_opens_code_and_nothing_else)
{
	start_broker(0);
	ck_assert(!broker_take(getppid()));
	ck_assert(is_open(broker_open_code(0, "/bin/sh")));
	ck_assert(!is_open(broker_open_code(0, "/etc/passwd")));
	ck_assert(!is_open(broker_open_code(0, "/tmp/perf-1.map/../../etc/passwd")));
	ck_assert(!is_open(broker_open_code(0, "/dev/zero")));
	AUTO_CLOSE int handle = open("/etc/passwd", O_PATH);
	ck_assert(!is_open(broker_open_handle(handle)));
	broker_close();
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, without_a_broker_all_is_refused);
	if (geteuid() != 0 || !user_may_trace_all())
		return;
	tcase_add_test(tests, it_serves_only_its_users_plain_programs_that_have_the_sampler);
	tcase_add_test(tests, it_opens_only_what_is_listed_and_while_that_is_dumpable);
	tcase_add_test(tests, roots_opens_code_and_nothing_else);
}
