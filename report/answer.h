/* report/answer.h: which metric puts the line to fix first, where the user has named none. */
#pragma once
#include "report/selection.h"

/* Has the selection made of all that the choice and its view draw on. */
void answer_prepare(struct selection_options *options);

/* The critical path for a run that ended by itself, and the work in hand for any other. It is
 * DERIVATIONS, for the profile's own, if there is one thread or the options ask for some samples.
 * Sets *no_pace to NULL, or to why a whole run's path will not do. */
enum derivation answer_derivation(const struct selection_options *options,
				  const struct selection *selection, const char **no_pace);
/* Switches to that. */
MUST_CHECK bool answer_choose(const struct selection_options *options, struct selection *selection,
			      struct error *err);
