#include "tests/unit/symbolize/memory_file.h"

#include <check.h>
#include <sys/mman.h>
#include <unistd.h>

int memory_file(const void *contents, size_t size)
{
	int fd = memfd_create("test", MFD_CLOEXEC);
	ck_assert_int_eq(write(fd, contents, size), size);
	return fd;
}
