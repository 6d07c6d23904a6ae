#include "daemon/collector/output/row_labels.h"

#include "common/text.h"
#include "daemon/collector/aggregate/state.h"
#include "formats/profile/labels.h"

static void add_label(labels *list, struct label label)
{
	ARRAY_FOREACH(earlier, *list)
		if (strcmp(earlier->key, label.key) == 0)
			return;
	ARRAY_PUSH(*list, label);
}

static void add_users_label(labels *list, const char *key, const char *value)
{
	if (*key && value && *value && !text_starts_with(key, "pprof::"))
		add_label(list, (struct label){ .key = key, .text = value });
}

/* Cuts up `text`, which the labels then point into. */
static void add_users_labels(labels *list, char *text)
{
	for (char *value; (value = strsep(&text, ","));) {
		const char *key = strsep(&value, "=");
		add_users_label(list, key, value);
	}
}

static void add_wait_labels(labels *list, const struct wait_tags *tags)
{
	if (tags->awaited) {
		add_users_label(list, LABEL_WAIT_KIND, wait_kind_name(tags->awaited->kind));
		add_users_label(list, LABEL_WAIT_OBJECT, wait_object_name(tags->awaited));
		add_users_label(list, LABEL_WAIT_FOR, tags->awaited->is_for_work ? "work" : "");
	}
	for (int i = 0; i < MOST_HELD && tags->held[i]; i++)
		ARRAY_PUSH(*list, (struct label){ .key = LABEL_HOLDING,
						  .text = wait_object_name(tags->held[i]) });
}

labels row_labels(const struct row_key *key, char *users_labels, bool is_awaited)
{
	labels list = { 0 };
	add_label(&list, (struct label){ .key = "pid", .number = key->origin->pid });
	add_label(&list, (struct label){ .key = "tid", .number = key->tid });
	add_label(&list, (struct label){ .key = "process", .text = key->origin->program });
	add_label(&list,
		  (struct label){ .key = "thread",
				  .text = key->thread[0] ? key->thread : key->origin->program });
	if (key->kind == SAMPLE_TIME)
		add_label(&list, (struct label){ .key = "state", .text = state_name(key->state) });
	if (key->kind == SAMPLE_HEAP && key->state)
		add_label(&list, (struct label){ .key = LABEL_GRAIN,
						 .number = INT64_C(1) << key->state,
						 .unit = "bytes" });
	if (key->kind != SAMPLE_HEAP && state_kernel_work(key->state))
		add_label(&list,
			  (struct label){ .key = "kernel", .text = state_kernel_work(key->state) });
	add_wait_labels(&list, &key->tags);
	add_users_label(&list, LABEL_AWAITED, is_awaited ? "yes" : "");
	for (const char *at = key->labels ? key->labels->text : ""; *at;
	     at = next_string(next_string(at)))
		add_users_label(&list, at, next_string(at));
	add_users_labels(&list, users_labels);
	add_users_label(&list, LABEL_COMMAND, key->origin->command);
	return list;
}
