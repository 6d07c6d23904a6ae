#include "daemon/memory_file.h"

#include "common/cleanup.h"
#include "common/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum { SEALS = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE, MAX_SIZE = 64 << 20 };

int memory_file_create(void)
{
	return memfd_create("profile", MFD_CLOEXEC | MFD_ALLOW_SEALING);
}

bool memory_file_fill(int file, struct bytes content, struct error *err)
{
	if (file < 0)
		return error_set(err, "cannot create a file in memory");
	for (size_t done = 0; done < content.size;) {
		ssize_t count = pwrite(file, content.data + done, content.size - done, (off_t)done);
		if (count < 0)
			return error_from_errno(err, errno, "cannot write a file in memory");
		done += count;
	}
	return fcntl(file, F_ADD_SEALS, SEALS) == 0 ||
	       error_from_errno(err, errno, "cannot seal a file in memory");
}

bool memory_file_is_sealed(int file)
{
	int seals = fcntl(file, F_GET_SEALS);
	return seals >= 0 && (seals & SEALS) == SEALS;
}

bool memory_file_read(int file, struct bytes *out, struct error *err)
{
	struct stat status;
	if (!memory_file_is_sealed(file) || fstat(file, &status) != 0)
		return error_set(err, "its file did not arrive");
	if (status.st_size > MAX_SIZE)
		return error_set(err, "it is larger than %d MB", MAX_SIZE >> 20);
	AUTO_FREE uint8_t *data = xcalloc(1, status.st_size + 1);
	if (pread(file, data, status.st_size, 0) != status.st_size)
		return error_from_errno(err, errno, "cannot read a file in memory");
	*out = (struct bytes){ TAKE(data), status.st_size };
	return true;
}
