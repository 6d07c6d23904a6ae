/* formats/pprof/pprof.h: pprof files. */
#pragma once
#include "common/file.h"
#include "formats/profile/profile.h"

/* The content of a file: one gzip member. The caller frees its data. */
struct bytes pprof_encode(const struct profile *profile);

/* How many entries a file's tables have. It starts zeroed. */
struct pprof_extent {
	uint64_t strings, mappings, locations, functions, types;
};

/* The same while `extent` is zero. Afterwards it gives a further member, which adds this profile's
 * samples and comments to those that came before, and sets the duration. The types must be theirs.
 */
struct bytes pprof_encode_part(const struct profile *profile, struct pprof_extent *extent);

/* Reads any producer's pprof, gzipped or not. On success the caller owns *out, which has at least
 * one type, and whose values can be added up in any order without overflow. */
MUST_CHECK bool pprof_decode(struct bytes content, struct profile **out, struct error *err);
