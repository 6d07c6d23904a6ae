#include "sampler/sys/process_state.h"

#include "common/tick_path.h"

struct process process;
READ_BY_TICK struct engine engine;
int (*loader_find_object)(void *address, struct dl_find_object *found);
