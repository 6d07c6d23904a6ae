/* formats/pprof/fields.h: a pprof file cut into its top-level fields, so that protobuf-c can unpack
 * one sample at a time. Unpacked all at once, they take many times the file's size. */
#pragma once
#include "common/file.h"

enum { PPROF_FIELD_SAMPLE = 2, PPROF_FIELD_OVERVIEW = 1015, PPROF_FIELD_TIMELINE = 1016 };

struct pprof_field {
	uint32_t number;
	struct bytes whole;   /* From its tag on. */
	struct bytes payload; /* Of a message or a string; else empty. */
};

/* The field lasts for the call. Returning false, with `err` set, ends the walk. */
typedef bool pprof_field_visitor(void *context, const struct pprof_field *field, struct error *err);

/* `content` may be gzipped. */
MUST_CHECK bool pprof_visit_fields(struct bytes content, pprof_field_visitor *visit, void *context,
				   struct error *err);
