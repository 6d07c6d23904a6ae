#include "common/os/faults.h"
#include "tests/unit/suite.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

enum { LIMIT = 64, FIRST_FREED = 30 };

START_TEST(free_descriptors_are_counted_wherever_they_lie)
{
	int fd = open("/dev/null", O_RDONLY);
	ck_assert(fd >= 0 && setrlimit(RLIMIT_NOFILE, &(struct rlimit){ LIMIT, LIMIT }) == 0);
	while (dup(fd) >= 0)
		continue;
	for (int i = 0; i < SPARE_FOR_WRITING; i++)
		close(FIRST_FREED + 2 * i);

	ck_assert(!descriptors_are_short(LIMIT - 1, SPARE_FOR_WRITING));
	ck_assert(descriptors_are_short(fd, SPARE_FOR_WRITING + 1));
	ck_assert(!descriptors_are_short(fd, SPARE_FOR_WRITING));
	ck_assert_int_eq(faults_take(FAULT_NO_DESCRIPTORS), 1);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, free_descriptors_are_counted_wherever_they_lie);
}
