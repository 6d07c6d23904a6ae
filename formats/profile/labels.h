/* formats/profile/labels.h: whose a sample is. */
#pragma once
#include "formats/profile/profile.h"

/* A thread or a process. */
struct entity {
	const char *name; /* Borrowed from the profile; empty if unknown. */
	int64_t id;	  /* 0 if unknown. */
};

/* The label's text, or "" if the sample has none of that key. */
const char *sample_label(const struct sample *sample, const char *key);
/* The same for a label that may be a number. The caller frees it. */
NEVER_NULL char *sample_label_as_text(const struct sample *sample, const char *key);
bool sample_waits_for_cpu(const struct sample *sample);
struct entity sample_thread(const struct sample *sample);
struct entity sample_process(const struct sample *sample);

/* Whether `glob` matches its name or its number. */
bool entity_matches(struct entity entity, const char *glob);
