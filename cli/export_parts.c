#include "cli/export_parts.h"

#include "common/cleanup.h"
#include "common/key_set.h"
#include "formats/profile/labels.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { MAX_FILE_NAME_PART = 80 };

struct part {
	struct sample_group group;
	struct entity entity;
	int64_t heaviest, total, cpu;
};

/* Where there are ids, names do not tell tasks apart: a task may change its name. */
static struct key find_part(struct key_set *known, const struct sample *sample,
			    struct entity entity)
{
	struct {
		int64_t pid, id;
		const char *name;
	} identity = { sample_process(sample).id, entity.id,
		       entity.id || !*entity.name ? NULL : entity.name };
	return key_set_add(known, &identity, sizeof identity);
}

static char *title_of(struct entity entity)
{
	if (!entity.id)
		return xstrdup(*entity.name ? entity.name : "all");
	return xasprintf("%s%s%" PRId64, entity.name, *entity.name ? " " : "", entity.id);
}

/* By wall time, an idle thread would rank with those that work. */
static int compare_parts(const void *left, const void *right)
{
	const struct part *a = left, *b = right;
	if (a->cpu != b->cpu)
		return a->cpu > b->cpu ? -1 : 1;
	if (a->total != b->total)
		return a->total > b->total ? -1 : 1;
	return a->group.samples.items[0] < b->group.samples.items[0] ? -1 : 1;
}

struct parts parts_find(const struct profile *profile, enum split split, size_t type)
{
	size_t cpu_type = type;
	profile_find_type(profile, "cpu", &cpu_type);
	AUTO(key_set_free) struct key_set known = { 0 };
	ARRAY(struct part) found = { 0 };
	for (size_t i = 0; i < profile->samples.count; i++) {
		const struct sample *sample = &profile->samples.items[i];
		struct entity entity =
			split == SPLIT_THREAD ? sample_thread(sample) : sample_process(sample);
		struct key key = find_part(&known, sample, entity);
		if (key.number >= found.count)
			ARRAY_PUSH(found, (struct part){ .entity = entity });
		struct part *part = &found.items[key.number];
		ARRAY_PUSH(part->group.samples, i);
		part->total += sample->values[type];
		part->cpu += sample->values[cpu_type];
		if (sample->values[type] > part->heaviest) {
			part->heaviest = sample->values[type];
			part->entity = entity;
		}
	}
	if (found.count)
		qsort(found.items, found.count, sizeof *found.items, compare_parts);
	struct parts parts = { 0 };
	ARRAY_FOREACH(part, found) {
		part->group.title = title_of(part->entity);
		ARRAY_PUSH(parts.groups, part->group);
	}
	free(found.items);
	return parts;
}

void parts_free(struct parts *parts)
{
	ARRAY_FOREACH(group, parts->groups) {
		free(group->title);
		free(group->samples.items);
	}
	free(parts->groups.items);
}

static bool take_name(struct key_set *taken, const char *name)
{
	AUTO_FREE char *lower = xstrdup(name);
	for (char *letter = lower; *letter; letter++)
		*letter = tolower((unsigned char)*letter);
	return key_set_add(taken, lower, strlen(lower)).is_new;
}

char *part_file_name(const char *title, struct key_set *taken)
{
	/* The end of a long title is kept, since it has the id. */
	size_t length = strlen(title);
	AUTO_FREE char *safe = xstrdup(title + length - MIN(length, MAX_FILE_NAME_PART));
	for (char *letter = safe; *letter; letter++) {
		bool is_dash = (*letter == ' ' || *letter == '-') && letter > safe;
		if (!isascii(*letter) || !isalnum((unsigned char)*letter))
			*letter = is_dash ? '-' : '_';
	}
	char *name = xstrdup(safe);
	for (size_t number = 2; !take_name(taken, name); number++) {
		free(name);
		name = xasprintf("%s-%zu", safe, number);
	}
	return name;
}
