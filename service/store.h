/* service/store.h: where the service's files go: FOLDER/SERVICE/START.pb.gz. */
#pragma once
#include "common/error.h"

#include <stdint.h>

/* Creates the folder and those above it, and checks that it can be written. */
MUST_CHECK bool store_open(const char *folder, struct error *err);

/* Creates the service's folder, and chooses a name in it that the caller frees. Whatever the
 * service is called, that is one folder inside `folder`. */
MUST_CHECK bool store_path(const char *folder, const char *service, int64_t start_unix_ns,
			   char **out, struct error *err);
