/* daemon/collector/code/generated.h: naming the code outside every module, by what its JIT
 * compiler's file says at the time. */
#pragma once
#include "daemon/collector/code/binary.h"

void generated_read_on(struct binary *binary); /* Reads what its file has gained. */
/* One frame for each function and line; or, without a name, for each address. */
struct frame *generated_frame(struct binary *binary, uint64_t address);
/* For such a frame without a name, since some compilers write their file late. The strings are
 * borrowed until the next reading. */
bool generated_name_late(const struct frame *frame, struct source_name *out);
