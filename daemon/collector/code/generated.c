#include "daemon/collector/code/generated.h"

#include <string.h>

#define NAMED (UINT64_C(1) << 63) /* In a frame's key, which no address has. */

void generated_read_on(struct binary *binary)
{
	if (binary->fd < 0)
		return;
	binary->jit_map = binary->jit_map ?: jit_map_create();
	jit_file_read_on(binary->fd, &binary->jit_position, binary->jit_map);
}

static bool look_up(const struct binary *binary, uint64_t address, enum jit_tenant tenant,
		    struct source_name *out)
{
	struct source_frame found;
	if (!binary->jit_map || !jit_map_lookup(binary->jit_map, address, tenant, &found))
		return false;
	*out = (struct source_name){ (char *)found.function, .file = (char *)found.file,
				     .line = found.line, .start_line = found.start_line };
	return true;
}

struct frame *generated_frame(struct binary *binary, uint64_t address)
{
	struct source_name name;
	if (!look_up(binary, address, JIT_LATEST, &name))
		return binary_frame(binary, address);
	uint64_t key = hash_bytes((uint64_t)name.line << 32 | name.start_line, name.function,
				  strlen(name.function));
	key = (name.file ? hash_bytes(key, name.file, strlen(name.file)) : key) | NAMED;
	struct frame *frame = binary_find_frame(binary, key);
	if (frame)
		return frame;
	frame = binary_add_frame(binary, key, FRAME_GENERATED, 0);
	name.function = xstrdup(name.function);
	name.file = name.file ? xstrdup(name.file) : NULL;
	ARRAY_PUSH(frame->names, name);
	return frame;
}

bool generated_name_late(const struct frame *frame, struct source_name *out)
{
	return frame->kind == FRAME_GENERATED &&
	       look_up(frame->binary, frame->address, JIT_FIRST, out);
}
