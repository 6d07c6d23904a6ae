#include "daemon/service/push/labels.h"

#include "common/cleanup.h"
#include "common/hash_table.h"
#include "common/key_set.h"
#include "common/text.h"
#include "daemon/service/store/store_names.h"
#include "formats/profile/wait_labels.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_APP = 255, LONGEST_NAME = 1024, LONGEST_VALUE = 2048 };

/* A copy in which `_` stands for each byte that is not a letter, a digit or one of `others`. */
static char *restrict_to(const char *text, const char *others, size_t longest)
{
	char *copy = xstrndup(text, longest);
	for (char *at = copy; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr(others, *at))
			*at = '_';
	return copy;
}

char *push_series_name(const char *service, const char *host, uid_t uid)
{
	AUTO_FREE char *app = restrict_to(*service ? service : "unnamed", "./-", LONGEST_APP);
	AUTO_FREE char *hostname = restrict_to(*host ? host : "unnamed", ".-", LONGEST_APP);
	if (strcmp(app, service) == 0)
		return xasprintf("%s{hostname=%s,uid=%u}", app, hostname, uid);
	/* Two services may now have one name, and must still be two series. */
	return xasprintf("%s{hostname=%s,uid=%u,service_folder=%s}", app, hostname, uid,
			 name_service_folder(service).text);
}

static bool is_among(const char *text, const char *const *words)
{
	while (*words && strcmp(*words, text) != 0)
		words++;
	return *words;
}

static char *label_name(const char *key)
{
	static const char *const taken[] = { "service_name", "pyroscope_spy", "service_folder",
					     "hostname",     "uid",	      NULL };
	AUTO_FREE char *name = restrict_to(key, "", LONGEST_NAME - strlen("label_"));
	bool needs_prefix = !*name || isdigit((unsigned char)*name) ||
			    text_starts_with(name, "__") || is_among(name, taken);
	return xasprintf("%s%s", needs_prefix ? "label_" : "", name);
}

/* The threads of a group, worker-1 and worker-2, are both worker-N. */
static void label_value(const struct label *label, char value[LONGEST_VALUE + 1])
{
	bool is_thread = strcmp(label->key, "thread") == 0;
	const char *at = label->text;
	size_t length = 0;
	while (*at && length < LONGEST_VALUE) {
		size_t digits = is_thread ? strspn(at, "0123456789") : 0;
		bool is_number = digits && !at[digits];
		value[length++] = is_number ? 'N' : *at;
		at += is_number ? digits : 1;
	}
	for (; (*at & 0xc0) == 0x80 && length; at--) /* The cut fell inside a character. */
		length--;
	value[length] = '\0';
}

struct candidate {
	const char *key;
	struct key_set values;
	size_t value_count;
	UT_hash_handle hh;
};

static void free_candidate(struct candidate *candidate)
{
	key_set_free(&candidate->values);
	free(candidate);
}

static void count_value(struct candidate **candidates, const struct label *label)
{
	static const char *const never_series[] = { "span_id", "trace_id", NULL };
	struct candidate *candidate;
	HASH_FIND_PTR(*candidates, &label->key, candidate);
	if (!candidate) {
		candidate = xcalloc(1, sizeof *candidate);
		candidate->key = label->key;
		HASH_ADD_PTR(*candidates, key, candidate);
	}
	if (candidate->value_count > PUSH_MAX_VALUES || is_among(label->key, never_series))
		return;
	char value[LONGEST_VALUE + 1];
	label_value(label, value);
	candidate->value_count += key_set_add(&candidate->values, value, strlen(value)).is_new;
}

static int ours_first(const struct candidate *a, const struct candidate *b)
{
	static const char *const ours[] = { "process", "thread", "state", "kernel", NULL };
	return is_among(b->key, ours) - is_among(a->key, ours) ?: strcmp(a->key, b->key);
}

static void choose(struct push_labels *labels, const char *key)
{
	AUTO_FREE char *name = label_name(key);
	for (size_t i = 0; i < labels->count; i++)
		if (strcmp(labels->items[i].name, name) == 0)
			return;
	labels->items[labels->count].key = key;
	labels->items[labels->count++].name = TAKE(name);
}

struct push_labels push_labels_choose(const struct profile *window)
{
	struct candidate *candidates = NULL;
	ARRAY_FOREACH(sample, window->samples)
		for (uint32_t i = 0; i < sample->label_count; i++)
			if (sample->labels[i].text && !label_is_detail(sample->labels[i].key))
				count_value(&candidates, &sample->labels[i]);
	HASH_SORT(candidates, ours_first);
	struct push_labels labels = { 0 };
	for (const struct candidate *candidate = candidates;
	     candidate && labels.count < PUSH_MAX_LABELS; candidate = candidate->hh.next)
		if (candidate->value_count <= PUSH_MAX_VALUES)
			choose(&labels, candidate->key);
	HASH_FREE_ALL(candidates, free_candidate);
	return labels;
}

void push_labels_free(struct push_labels *labels)
{
	for (size_t i = 0; i < labels->count; i++)
		free(labels->items[i].name);
}

static const struct label *find_text(const struct sample *sample, const char *key)
{
	for (uint32_t i = 0; i < sample->label_count; i++)
		if (sample->labels[i].key == key && sample->labels[i].text &&
		    *sample->labels[i].text)
			return &sample->labels[i];
	return NULL;
}

uint32_t push_labels_of(const struct push_labels *labels, const struct sample *sample,
			struct profile *owner, struct label out[PUSH_MAX_LABELS])
{
	uint32_t count = 0;
	for (size_t i = 0; i < labels->count; i++) {
		const struct label *label = find_text(sample, labels->items[i].key);
		if (!label)
			continue;
		char value[LONGEST_VALUE + 1];
		label_value(label, value);
		out[count++] = (struct label){ .key = labels->items[i].name,
					       .text = profile_string(owner, value) };
	}
	return count;
}
