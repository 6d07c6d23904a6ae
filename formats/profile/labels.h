/* formats/profile/labels.h: whose a sample is. */
#pragma once
#include "formats/profile/profile.h"

/* The command line of the sample's process. Programs have labels called `command` of their own. */
#define LABEL_COMMAND "cmdline"

/* A store's sums have no `pid` and `tid`. This comment says of how many threads those were left
 * out, and the label is in the samples of the threads that were idle in their window. */
#define COMMENT_IDS "ids_left_out"
#define IDS_OF_SEVERAL "several"
#define LABEL_IDLE "idle_thread"

/* A thread or a process. */
struct entity {
	const char *name; /* Borrowed from the profile; empty if unknown. */
	int64_t id;	  /* 0 if unknown. */
};

enum activity { ACTIVITY_RUNNING, ACTIVITY_RUNNABLE, ACTIVITY_BLOCKED, ACTIVITIES };

/* The label's text, or "" if the sample has none of that key. */
const char *sample_label(const struct sample *sample, const char *key);
/* The same for a label that may be a number. The caller frees it. */
NEVER_NULL char *sample_label_as_text(const struct sample *sample, const char *key);
int64_t sample_number(const struct sample *sample, const char *key); /* 0 if it has none. */
enum activity sample_activity(const struct sample *sample); /* Running, if it has no state. */
/* Its process's command line, or else its name. */
const char *sample_command(const struct sample *sample);
struct entity sample_thread(const struct sample *sample);
struct entity sample_process(const struct sample *sample);

bool label_is_id(const char *key);

/* Whether `glob` matches its name or its number. */
bool entity_matches(struct entity entity, const char *glob);
