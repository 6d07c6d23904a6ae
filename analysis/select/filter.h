/* analysis/select/filter.h: a profile with only some of its threads, samples or frames. */
#pragma once
#include "formats/profile/pattern.h"

enum filter_action {
	FILTER_ONLY,   /* Keeps only matching frames, and the samples that have some. */
	FILTER_EXCEPT, /* Takes matching frames out; their time goes to the caller. */
	FILTER_FOCUS,  /* Keeps the samples that hold a matching frame. */
	FILTER_IGNORE, /* Drops them. */
	FILTER_ACTIONS
};

/* Of several globs or patterns in one list, any may match. An empty list changes nothing. */
struct filter {
	ARRAY(const char *) threads;
	ARRAY(const char *) processes;
	ARRAY(const char *) states;
	ARRAY(const char *) labels; /* KEY=GLOB. Each of the keys must have a match. */
	ARRAY(struct pattern) patterns[FILTER_ACTIONS];
};

/* These return a new profile with the same types, mappings, comments and its part of the timeline,
 * or NULL if the filter asks for no such change. */
struct profile *filter_by_labels(const struct profile *profile, const struct filter *filter);
/* Focus and ignore see whole stacks, before any frame is taken out. */
struct profile *filter_frames(const struct profile *profile, const struct filter *filter);
/* Always a new profile, of the samples whose index is set in `keep`. It has no timeline. */
struct profile *filter_samples(const struct profile *profile, const bool *keep);

/* `blocked` matches every state in which a thread neither runs nor could. */
bool sample_has_state(const struct sample *sample, const char *glob);
/* An empty glob matches the samples without that label. */
bool sample_has_label(const struct sample *sample, const char *key_and_glob);

bool filter_needs_ids(const struct filter *filter); /* Of threads or processes. */

void filter_free(struct filter *filter);
