/* formats/window_name.h: what the path of a file in sleepyd's store tells without its being opened.
 * Such a window is SERVICE/START.pb.gz, where START is like 20261225T153000Z-123456789. */
#pragma once
#include "common/memory.h"

/* In nanoseconds since 1970; 0 if the file's name is not a window's. */
int64_t window_name_start(const char *file_name);
/* The service that a folder is named after, for the caller to free. */
NEVER_NULL char *window_name_service(const char *folder_name);
