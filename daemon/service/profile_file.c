#include "daemon/service/profile_file.h"

#include "common/os/open_file.h"
#include "formats/pprof/pprof.h"
#include "formats/profile/limits.h"

#include <stdlib.h>

bool profile_file_read(int file, off_t offset, struct profile **out, struct error *err)
{
	struct bytes content = { 0 };
	bool ok = open_file_read(file, offset, LIMIT_FILE_MIB, &content, err) &&
		  pprof_decode(content, out, err);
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
