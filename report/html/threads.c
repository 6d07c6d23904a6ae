#include "report/html/threads.h"

#include "analysis/select/filter.h"
#include "common/cleanup.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Of each kind. Every choice costs a ranking for each metric, in time and in the file's size. */
enum { MOST_CHOICES = 64 };

enum scope_kind { SCOPE_PROCESS, SCOPE_NAME, SCOPE_THREAD, SCOPE_KINDS };

static uint32_t number_thread(struct page_threads *threads, const struct sample *sample)
{
	struct page_thread found = { sample_thread(sample), sample_process(sample), 0 };
	if (threads->by_name_only)
		found = (struct page_thread){ { found.thread.name, 0 }, { "", 0 }, 0 };
	AUTO_FREE char *identity =
		xasprintf("%" PRId64 " %" PRId64 " %zu %s%s", found.process.id, found.thread.id,
			  strlen(found.thread.name), found.thread.name, found.process.name);
	struct key key = key_set_add(&threads->keys, identity, strlen(identity));
	if (key.is_new)
		ARRAY_PUSH(threads->all, found);
	return key.number;
}

uint32_t *page_threads_add(struct page_threads *threads, const struct profile *profile)
{
	/* By wall time, a thread that only waits would equal the one that works. */
	size_t type = profile->default_type;
	profile_find_type(profile, "cpu", &type);

	uint32_t *thread_of = xcalloc(profile->samples.count, sizeof *thread_of);
	for (size_t i = 0; i < profile->samples.count; i++) {
		const struct sample *sample = &profile->samples.items[i];
		thread_of[i] = number_thread(threads, sample);
		threads->all.items[thread_of[i]].weight += fabs((double)sample->values[type]);
	}
	return thread_of;
}

json_t *page_threads_in(struct page_threads *threads, const struct profile *part)
{
	AUTO_FREE bool *holds = xcalloc(threads->all.count, sizeof *holds);
	ARRAY_FOREACH(sample, part->samples)
		holds[number_thread(threads, sample)] = true;
	return scope_json(&(struct scope){ .holds = holds }, threads);
}

void page_threads_free(struct page_threads *threads)
{
	key_set_free(&threads->keys);
	free(threads->all.items);
}

char *entity_label(const char *prefix, struct entity entity)
{
	const char *name = *entity.name ? entity.name : "unnamed";
	return entity.id ? xasprintf("%s%s (%" PRId64 ")", prefix, name, entity.id)
			 : xasprintf("%s%s", prefix, name);
}

/* Threads with the same label make one choice. */
static char *label_of(const struct page_thread *thread, enum scope_kind kind)
{
	if (kind == SCOPE_PROCESS)
		return entity_label("Process ", thread->process);
	if (kind == SCOPE_NAME)
		return entity_label("Every ", (struct entity){ thread->thread.name, 0 });
	return entity_label("", thread->thread);
}

struct group {
	const char *label;
	uint32_t number, size;
	double weight;
};

static int busiest_first(const void *left, const void *right)
{
	const struct group *a = left, *b = right;
	return (a->weight < b->weight) - (a->weight > b->weight) ?: strcmp(a->label, b->label);
}

static void add_scopes(struct scopes *scopes, const struct page_threads *threads,
		       enum scope_kind kind)
{
	size_t count = threads->all.count, group_count = 0;
	struct key_set labels = { 0 };
	AUTO_FREE uint32_t *group_of = xcalloc(count, sizeof *group_of);
	AUTO_FREE struct group *groups = xcalloc(count, sizeof *groups);
	for (size_t i = 0; i < count; i++) {
		AUTO_FREE char *label = label_of(&threads->all.items[i], kind);
		struct key key = key_set_add(&labels, label, strlen(label) + 1);
		if (key.is_new)
			groups[group_count++] = (struct group){ key.bytes, key.number, 0, 0 };
		groups[key.number].size++;
		groups[key.number].weight += threads->all.items[i].weight;
		group_of[i] = key.number;
	}
	qsort(groups, group_count, sizeof *groups, busiest_first);

	for (size_t i = 0, added = 0; i < group_count && added < MOST_CHOICES; i++) {
		bool repeats_another =
			groups[i].size == count || (groups[i].size == 1 && kind != SCOPE_THREAD);
		if (repeats_another)
			continue;
		bool *holds = xcalloc(count, sizeof *holds);
		for (size_t thread = 0; thread < count; thread++)
			holds[thread] = group_of[thread] == groups[i].number;
		ARRAY_PUSH(scopes->all, (struct scope){ xstrdup(groups[i].label), holds });
		added++;
	}
	key_set_free(&labels);
}

struct scopes scopes_make(const struct page_threads *threads)
{
	struct scopes scopes = { 0 };
	ARRAY_PUSH(scopes.all, (struct scope){ .label = xstrdup("All threads") });
	for (enum scope_kind kind = 0; kind < SCOPE_KINDS; kind++)
		add_scopes(&scopes, threads, kind);
	return scopes;
}

void scopes_free(struct scopes *scopes)
{
	ARRAY_FOREACH(scope, scopes->all) {
		free(scope->label);
		free(scope->holds);
	}
	free(scopes->all.items);
}

struct profile *scope_filter(const struct scope *scope, const struct profile *profile,
			     const uint32_t *thread_of)
{
	if (!scope->holds)
		return NULL;
	AUTO_FREE bool *keep = xcalloc(profile->samples.count, sizeof *keep);
	for (size_t i = 0; i < profile->samples.count; i++)
		keep[i] = scope->holds[thread_of[i]];
	return filter_samples(profile, keep);
}

json_t *scope_json(const struct scope *scope, const struct page_threads *threads)
{
	if (!scope->holds)
		return json_null();
	json_t *numbers = json_array();
	for (size_t i = 0; i < threads->all.count; i++)
		if (scope->holds[i])
			json_array_append_new(numbers, json_integer(i));
	return numbers;
}
