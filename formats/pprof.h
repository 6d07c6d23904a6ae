/* formats/pprof.h: pprof files. */
#pragma once
#include "common/file.h"
#include "formats/profile.h"

/* Writes one gzip member to a temporary file beside `path`, then renames it, so a reader sees the
 * old file or the whole new one. It does not wait for the disk; see file_write() for that. */
MUST_CHECK bool pprof_write_file(const struct profile *profile, const char *path,
				 struct error *err);

/* The content of such a file. The caller frees its data. */
struct bytes pprof_encode(const struct profile *profile);

/* Reads any producer's pprof, gzipped or not. On success the caller owns *out, which has at least
 * one type, and whose values can be added up in any order without overflow. */
MUST_CHECK bool pprof_decode(struct bytes content, struct profile **out, struct error *err);
