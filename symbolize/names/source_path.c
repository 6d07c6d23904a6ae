#include "symbolize/names/source_path.h"
#include "common/cleanup.h"
#include "common/memory.h"

#include <string.h>

static char *simplified(const char *path)
{
	char *result = xcalloc(strlen(path) + 2, 1);
	size_t root = path[0] == '/', length = root, removable = 0;
	result[0] = '/';
	for (size_t size; *(path += strspn(path, "/")); path += size) {
		size = strcspn(path, "/");
		bool is_up = size == 2 && !strncmp(path, "..", 2);
		if (is_up && removable) {
			removable--;
			while (length > root && result[--length] != '/')
				continue;
		} else if (!(size == 1 && *path == '.') && !(is_up && root)) {
			if (length > root)
				result[length++] = '/';
			memcpy(result + length, path, size);
			length += size;
			removable += !is_up;
		}
	}
	result[length] = '\0';
	return result;
}

/* libdw has already joined the files of the unit's own directory, even if that is relative. */
static bool needs_directory(const char *directory, const char *name)
{
	if (!directory || name[0] == '/')
		return false;
	size_t length = strlen(directory);
	return strncmp(name, directory, length) != 0 || name[length] != '/';
}

char *source_path(const char *directory, const char *name)
{
	AUTO_FREE char *joined = needs_directory(directory, name)
					 ? xasprintf("%s/%s", directory, name)
					 : xstrdup(name);
	AUTO_FREE char *path = simplified(joined);
	/* After a symbolic link, such as /bin or /lib, `..` leads somewhere else. */
	bool may_be_wrong = joined[0] == '/' && strstr(joined, "/../") && access(path, F_OK) != 0;
	char *real = may_be_wrong ? realpath(joined, NULL) : NULL;
	return real ?: TAKE(path);
}
