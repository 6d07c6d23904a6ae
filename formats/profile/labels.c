#include "formats/profile/labels.h"

#include "common/module_glob.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct label *find_label(const struct sample *sample, const char *key)
{
	for (uint32_t i = 0; i < sample->label_count; i++)
		if (*sample->labels[i].key == *key && strcmp(sample->labels[i].key, key) == 0)
			return &sample->labels[i];
	return NULL;
}

const char *sample_label(const struct sample *sample, const char *key)
{
	const struct label *label = find_label(sample, key);
	return label && label->text ? label->text : "";
}

char *sample_label_as_text(const struct sample *sample, const char *key)
{
	const struct label *label = find_label(sample, key);
	if (label && !label->text)
		return xasprintf("%" PRId64, label->number);
	return xstrdup(label ? label->text : "");
}

enum activity sample_activity(const struct sample *sample)
{
	const char *state = sample_label(sample, "state");
	if (!*state || strcmp(state, "running") == 0)
		return ACTIVITY_RUNNING;
	return strcmp(state, "runnable") == 0 ? ACTIVITY_RUNNABLE : ACTIVITY_BLOCKED;
}

const char *sample_command(const struct sample *sample)
{
	const char *command = sample_label(sample, LABEL_COMMAND);
	return *command ? command : sample_label(sample, "process");
}

/* Some profilers write numbers as text. */
int64_t sample_number(const struct sample *sample, const char *key)
{
	const struct label *label = find_label(sample, key);
	return !label ? 0 : label->text ? strtoll(label->text, NULL, 10) : label->number;
}

struct entity sample_thread(const struct sample *sample)
{
	return (struct entity){ sample_label(sample, "thread"), sample_number(sample, "tid") };
}

struct entity sample_process(const struct sample *sample)
{
	return (struct entity){ sample_label(sample, "process"), sample_number(sample, "pid") };
}

bool label_is_id(const char *key)
{
	return strcmp(key, "pid") == 0 || strcmp(key, "tid") == 0;
}

bool entity_matches(struct entity entity, const char *glob)
{
	if (glob_matches(glob, entity.name))
		return true;
	char number[sizeof "-9223372036854775808"];
	snprintf(number, sizeof number, "%" PRId64, entity.id);
	return entity.id && strcmp(glob, number) == 0;
}
