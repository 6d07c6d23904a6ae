#include "service/profile_file.h"

#include "common/cleanup.h"
#include "formats/limits.h"
#include "formats/pprof.h"

#include <errno.h>
#include <sys/stat.h>

bool open_file_read(int file, off_t offset, struct bytes *out, struct error *err)
{
	struct stat status;
	if (fstat(file, &status) != 0)
		return error_from_errno(err, errno, "cannot read a profile");
	if (status.st_size > LIMIT_FILE_MIB * MIB)
		return error_set(err, "a profile is larger than %d MiB", LIMIT_FILE_MIB);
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
	for (size_t done = 0; done < size;) {
		ssize_t count = write(file, (const char *)bytes + done, size - done);
		if (count < 0)
			return error_from_errno(err, errno, "cannot write");
		done += count;
	}
	return true;
}

bool profile_file_read(int file, off_t offset, struct profile **out, struct error *err)
{
	struct bytes content = { 0 };
	bool ok = open_file_read(file, offset, &content, err) && pprof_decode(content, out, err);
	free(content.data);
	return ok;
}

bool profile_file_write(int file, const struct profile *profile, struct error *err)
{
	struct bytes content = pprof_encode(profile);
	bool ok = open_file_write(file, content.data, content.size, err);
	free(content.data);
	return ok;
}
