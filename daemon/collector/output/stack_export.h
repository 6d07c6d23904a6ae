/* daemon/collector/output/stack_export.h: a recording's stacks, with their frames named, as a
 * profile's locations. It adds the mappings, functions and locations that they need. */
#pragma once
#include "daemon/collector/aggregate/recording.h"
#include "formats/profile/profile.h"

struct stack_export;
typedef ARRAY(uint32_t) location_list;

/* Both arguments must outlive it. */
struct stack_export *stack_export_create(struct profile *profile,
					 const struct recording *recording);
void stack_export_free(struct stack_export *export);

/* Each appends the frames of one of the recording's rows to `stack`, the innermost first. */
void stack_export_sample(struct stack_export *export, const struct stack *sampled,
			 location_list *stack);
/* False if the innermost function is excluded: its time is then its caller's, and its calls are
 * nobody's. */
bool stack_export_calls(struct stack_export *export, const struct row_key *key,
			location_list *stack);
