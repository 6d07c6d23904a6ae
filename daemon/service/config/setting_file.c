#include "daemon/service/config/setting_file.h"

#include "common/memory.h"
#include "common/os/log.h"

#include <string.h>
#include <sys/stat.h>

struct drained_pipe {
	char *path;
	struct bytes content;
};

static ARRAY(struct drained_pipe) pipes;
static bool may_wait = true;

static struct bytes copy_of(struct bytes content)
{
	struct bytes copy = { xcalloc(content.size + 1, 1), content.size };
	memcpy(copy.data, content.data, content.size);
	return copy;
}

bool setting_file_read(const char *path, size_t limit, struct bytes *out, struct error *err)
{
	struct stat status;
	if (stat(path, &status) != 0 || !S_ISFIFO(status.st_mode))
		return file_read(path, limit, out, err);
	ARRAY_FOREACH(drained, pipes) {
		if (strcmp(drained->path, path) == 0) {
			log_line("%s is a pipe, so what it held at the start still counts", path);
			*out = copy_of(drained->content);
			return true;
		}
	}
	if (!may_wait)
		return error_set(err, "%s is a pipe, which is read only at the start", path);
	if (!file_read(path, limit, out, err))
		return false;
	ARRAY_PUSH(pipes, (struct drained_pipe){ xstrdup(path), copy_of(*out) });
	return true;
}

void setting_files_stop_waiting(void)
{
	may_wait = false;
}
