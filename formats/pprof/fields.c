#include "formats/pprof/fields.h"

#include "common/cleanup.h"
#include "formats/input/gzip.h"
#include "formats/profile/limits.h"

#include <protobuf-c/protobuf-c.h>

enum { MAX_VARINT_SIZE = 10, MAX_FIELD_NUMBER = (1 << 29) - 1 };

static bool cut_short(struct error *err)
{
	return error_set(err, "the file is cut short, or is not a pprof profile");
}

static bool not_pprof(struct error *err)
{
	return error_set(err, "not a pprof profile, or a damaged one");
}

static bool read_varint(struct bytes view, size_t *at, uint64_t *value, struct error *err)
{
	*value = 0;
	for (int i = 0; i < MAX_VARINT_SIZE; i++) {
		if (*at == view.size)
			return cut_short(err);
		uint8_t byte = view.data[(*at)++];
		*value |= (uint64_t)(byte & 0x7f) << 7 * i;
		if (byte < 0x80)
			return true;
	}
	return not_pprof(err);
}

/* Leaves field->number 0 at the end of the input. */
static bool peek_field(struct gzip_reader *reader, struct pprof_field *field, struct error *err)
{
	struct bytes view;
	if (!gzip_peek(reader, 2 * MAX_VARINT_SIZE, &view, err))
		return false;
	if (view.size == 0)
		return true;

	size_t at = 0;
	uint64_t tag, value;
	if (!read_varint(view, &at, &tag, err))
		return false;
	uint64_t number = tag >> 3, wire_type = tag & 7;
	bool has_payload = wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
	if (number == 0 || number > MAX_FIELD_NUMBER ||
	    (!has_payload && wire_type != PROTOBUF_C_WIRE_TYPE_VARINT))
		return not_pprof(err);
	if (!read_varint(view, &at, &value, err))
		return false;

	uint64_t payload_size = has_payload ? value : 0;
	if (payload_size > LIMIT_ENTRY_MIB * MIB)
		return error_set(err, "an entry is larger than the limit of %d MiB",
				 LIMIT_ENTRY_MIB);
	if (!gzip_peek(reader, at + payload_size, &view, err))
		return false;
	if (view.size < at + payload_size)
		return cut_short(err);
	*field = (struct pprof_field){ number,
				       { view.data, at + payload_size },
				       { view.data + at, payload_size } };
	return true;
}

bool pprof_visit_fields(struct bytes content, pprof_field_visitor *visit, void *context,
			struct error *err)
{
	if (content.size > LIMIT_FILE_MIB * MIB)
		return error_set(err, "larger than the limit of %d MiB", LIMIT_FILE_MIB);
	AUTO(gzip_reader_release) struct gzip_reader *reader = gzip_reader_create(content);
	for (bool is_first = true;; is_first = false) {
		struct pprof_field field = { 0 };
		if (!peek_field(reader, &field, err))
			return false;
		if (field.number == 0)
			return !is_first || error_set(err, "the file is empty");
		if (!visit(context, &field, err))
			return false;
		gzip_consume(reader, field.whole.size);
	}
}
