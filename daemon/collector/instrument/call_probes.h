/* daemon/collector/instrument/call_probes.h: the code that a client's call table speaks of, as
 * frames. It tells the sampler which functions the filter excludes, once they have been named. */
#pragma once
#include "common/protocol/call_table.h"
#include "daemon/collector/code/call_filter.h"

struct call_probes;

/* Both are borrowed, and `filter` may be NULL. */
struct call_probes *call_probes_create(int table_fd, const struct function_filter *filter);
void call_probes_free(struct call_probes *probes);

/* The module stays known after it has been unloaded. Takes its own reference. */
void call_probes_add_module(struct call_probes *probes, uint64_t identity, struct binary *binary);
/* Until this is called, code in a module that is not known has no frame yet. */
void call_probes_expect_no_more_modules(struct call_probes *probes);

/* Reads the new ones of the table's `count` probes, and passes judgement where it can. */
void call_probes_update(struct call_probes *probes, uint32_t count);

/* Each returns NULL if that is not known yet. */
struct frame *call_probes_function(const struct call_probes *probes, uint32_t index);
struct frame *call_probes_frame(struct call_probes *probes, struct call_code code);
