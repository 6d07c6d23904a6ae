#include "common/os/open_file.h"

#include "common/cleanup.h"
#include "common/memory.h"

#include <errno.h>
#include <sys/stat.h>

bool open_file_read(int file, off_t offset, int max_mib, struct bytes *out, struct error *err)
{
	struct stat status;
	if (fstat(file, &status) != 0)
		return error_from_errno(err, errno, "cannot read a profile");
	if (status.st_size > (off_t)max_mib << 20)
		return error_set(err, "a profile is larger than %d MiB", max_mib);
	size_t size = MAX(status.st_size - offset, 0);
	AUTO_FREE uint8_t *data = xcalloc(size + 1, 1);
	ssize_t count = pread(file, data, size, offset);
	if (count < 0)
		return error_from_errno(err, errno, "cannot read a profile");
	*out = (struct bytes){ TAKE(data), count };
	return true;
}

bool open_file_write(int file, const void *bytes, size_t size, struct error *err)
{
	int code = file_write_all(file, (struct bytes){ (uint8_t *)bytes, size });
	return !code || error_from_errno(err, code, "cannot write");
}
