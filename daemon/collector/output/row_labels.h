/* daemon/collector/output/row_labels.h: the labels of a row's sample. docs/reference/profile.md
 * lists them.
 */
#pragma once
#include "daemon/collector/aggregate/row.h"
#include "formats/profile/profile.h"

typedef ARRAY(struct label) labels;

/* `users_labels` is a copy of the origin's, which this cuts up. The labels borrow from both
 * arguments, and the caller frees their array. */
labels row_labels(const struct row_key *key, char *users_labels, bool is_awaited);
