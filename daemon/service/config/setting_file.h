/* daemon/service/config/setting_file.h: the files that settings name, which each reload reads
 * again. A pipe can be read only once, and waiting for its writer would stop the service. */
#pragma once
#include "common/file.h"

/* As file_read(). Once the service runs, a pipe gives what it held at the start, and one that was
 * not read then is refused. */
MUST_CHECK bool setting_file_read(const char *path, size_t limit, struct bytes *out,
				  struct error *err);

void setting_files_stop_waiting(void); /* Call it when the service runs. */
