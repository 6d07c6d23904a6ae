#include "common/os/memfd.h"

#include "common/cleanup.h"
#include "common/os/open_file.h"
#include "common/os/root.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SEALS = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE, MAX_MIB = 64 };

int memory_file_create(void)
{
	return memfd_create("profile", MFD_CLOEXEC | MFD_ALLOW_SEALING);
}

bool memory_file_fill(int file, struct bytes content, struct error *err)
{
	if (file < 0)
		return error_set(err, "cannot create a file in memory");
	if (!open_file_write(file, content.data, content.size, err))
		return error_prefix(err, "a file in memory");
	lseek(file, 0, SEEK_SET);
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
	if (!memory_file_is_sealed(file))
		return error_set(err, "its file did not arrive; descriptors may have run out");
	return open_file_read(file, 0, MAX_MIB, out, err);
}

int memory_file_open_handle(int handle, uid_t owner)
{
	AUTO_CLOSE int own = memory_file_create();
	struct statx its, ours; /* Without asking a file system, which might never answer. */
	if (statx(handle, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_UID, &its) != 0 ||
	    statx(own, "", AT_EMPTY_PATH, 0, &ours) != 0)
		return -1;
	errno = EPERM;
	return its.stx_dev_major == ours.stx_dev_major && its.stx_dev_minor == ours.stx_dev_minor &&
			       its.stx_uid == owner
		       ? reopen_fd(handle, O_RDWR | O_CLOEXEC)
		       : -1;
}
