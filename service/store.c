#include "service/store.h"

#include "common/cleanup.h"
#include "common/memory.h"
#include "common/paths.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

bool store_open(const char *folder, struct error *err)
{
	AUTO_FREE char *path = xasprintf("%s/", folder);
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (mkdir(path, 0777) != 0 && errno != EEXIST && access(path, F_OK) != 0)
			return error_from_errno(err, errno, "cannot create %s", path);
		*slash = '/';
	}
	return access(path, W_OK | X_OK) == 0 ||
	       error_from_errno(err, errno, "cannot write to %s", folder);
}

/* Bytes that could mean anything to a file system or a shell are written as in a URL. */
static void name_folder(const char *service, char name[NAME_MAX + 1])
{
	size_t length = 0;
	for (const unsigned char *at = (const void *)service;
	     *at && length + strlen("%00") <= NAME_MAX; at++) {
		bool is_plain = isalnum(*at) || *at == '_' || (length > 0 && strchr(".-+@", *at));
		length += sprintf(name + length, is_plain ? "%c" : "%%%02X", *at);
	}
	if (length == 0)
		sprintf(name, "unnamed");
}

bool store_path(const char *folder, const char *service, int64_t start_unix_ns, char **out,
		struct error *err)
{
	char name[NAME_MAX + 1], stamp[UTC_STAMP_SIZE];
	name_folder(service, name);
	AUTO_FREE char *inner = xasprintf("%s/%s", folder, name);
	if (!store_open(inner, err))
		return false;
	utc_stamp(start_unix_ns / SECOND_NS, stamp);
	*out = xasprintf("%s/%s-%09d.pb.gz", inner, stamp, (int)(start_unix_ns % SECOND_NS));
	return true;
}
