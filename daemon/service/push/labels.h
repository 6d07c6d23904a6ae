/* daemon/service/push/labels.h: names and labels in the form that Pyroscope takes. There, each set
 * of a sample's labels is a series, so they must be few and must not vary much. */
#pragma once
#include "formats/profile/profile.h"

#include <sys/types.h>

enum {
	PUSH_MAX_LABELS = 16, /* A series may have 30. The server and the name add the others. */
	PUSH_MAX_VALUES = 64, /* Of one label in one window. */
};

/* Such as `APP{hostname=HOST,uid=UID}`, for the caller to free. */
char *push_series_name(const char *service, const char *host, uid_t uid);

/* The labels that are sent for a window. */
struct push_labels {
	struct {
		const char *key; /* The window's. */
		char *name;
	} items[PUSH_MAX_LABELS];
	size_t count;
};

struct push_labels push_labels_choose(const struct profile *window);
void push_labels_free(struct push_labels *labels);

/* Stores the labels for one of the window's samples, whose values then belong to `owner`. Returns
 * how many. */
uint32_t push_labels_of(const struct push_labels *labels, const struct sample *sample,
			struct profile *owner, struct label out[PUSH_MAX_LABELS]);
