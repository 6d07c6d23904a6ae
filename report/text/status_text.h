/* report/text/status_text.h: a collector's status, for people. */
#pragma once
#include <jansson.h>

/* Missing keys count as empty, as the collector may be of another version. */
void status_print(json_t *status);
