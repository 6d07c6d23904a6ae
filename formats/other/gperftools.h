/* formats/other/gperftools.h: the files of gperftools' CPU and heap profilers. They hold bare
 * addresses, and end with the text of /proc/PID/maps. On success the caller owns *out. */
#pragma once
#include "common/file.h"
#include "formats/profile/profile.h"

enum { GPERFTOOLS_HEAD_SIZE = 16 };

/* `head` is that much of the unpacked file, or more. */
bool gperftools_cpu_recognises(struct bytes head);
MUST_CHECK bool gperftools_cpu_decode(struct bytes content, struct profile **out,
				      struct error *err);

bool gperftools_heap_recognises(const char *first_line);
MUST_CHECK bool gperftools_heap_decode(struct bytes content, struct profile **out,
				       struct error *err);
