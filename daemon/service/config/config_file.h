/* daemon/service/config/config_file.h: the INI file, as sleepyd.conf(5) describes it. */
#pragma once
#include "daemon/service/config/config.h"

/* Sets what the file says. An error names the file and the line, and may leave some of it set. */
MUST_CHECK bool config_read_file(struct config *config, const char *path, struct error *err);

/* The file that is read without --config, for the caller to free; NULL if there is none. */
char *config_find_usual_file(void);
