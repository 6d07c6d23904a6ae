/* sampler/launch.h: starting a private collector so that the program never learns of it.
 */
#pragma once
#include "common/error.h"
#include "common/protocol/output.h"
#include "common/protocol/process_tree.h"

/* Fills in the tree's name, token and collector. The socket listens from the moment this returns,
 * though the collector is still loading. */
MUST_CHECK bool launch_collector(struct tree *tree, const struct output *output, struct error *err);
