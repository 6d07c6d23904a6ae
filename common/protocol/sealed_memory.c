#include "common/protocol/sealed_memory.h"

#include "common/cleanup.h"

#include <fcntl.h>
#include <sys/mman.h>

int sealed_memory_create(size_t size, void **memory)
{
	AUTO_CLOSE int fd = memfd_create("sleepy", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (fd < 0 || ftruncate(fd, (off_t)size) != 0 ||
	    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
		return -1;
	*memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	return *memory == MAP_FAILED ? -1 : take_fd(&fd);
}
