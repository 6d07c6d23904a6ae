#include "analysis/select/near_names.h"

#include "common/cleanup.h"
#include "common/suggest.h"
#include "common/text.h"
#include "formats/profile/names.h"

#include <string.h>

enum { SHORTEST_PART = 3 };

size_t name_distance(const char *typed, const char *name)
{
	size_t edits = count_edits(typed, name), length = strlen(typed);
	bool is_slip = edits <= 1 + length / 4 && edits < length;
	bool is_part = length >= SHORTEST_PART && strcasestr(name, typed);
	AUTO_FREE char *start = xstrndup(name, length + 1);
	bool is_start = length > SHORTEST_PART && count_edits(typed, start) <= 1;
	return is_slip || is_part || is_start ? edits : NOT_NEAR + edits;
}

void near_names_offer(struct near_names *names, const char *text, size_t distance)
{
	for (size_t i = 0; i < names->count; i++)
		if (strcmp(names->items[i].text, text) == 0)
			return;
	if (names->count == NEAR_NAMES) {
		if (distance >= names->items[NEAR_NAMES - 1].distance)
			return;
		free(names->items[--names->count].text);
	}
	size_t at = names->count++;
	for (; at > 0 && names->items[at - 1].distance > distance; at--)
		names->items[at] = names->items[at - 1];
	names->items[at] = (struct near_name){ xstrdup(text), distance };
}

/* The user may have left out any of the outer scopes. */
static void offer_scoped(struct near_names *names, const char *typed, const char *name,
			 const char *suffix)
{
	if (!*name)
		return;
	size_t distance = NOT_NEAR;
	for (const char *tail = name; tail; tail = name_after_scope(tail)) {
		size_t of_tail = name_distance(typed, tail);
		distance = MIN(distance, of_tail);
	}
	if (distance < NOT_NEAR) {
		AUTO_FREE char *text = xasprintf("%s%s", name, suffix);
		near_names_offer(names, text, distance);
	}
}

/* Files and modules are few, so even distant ones are worth naming. */
static void offer_path(struct near_names *names, const char *typed, const char *prefix,
		       const char *path)
{
	AUTO_FREE char *text = xasprintf("%s%s", prefix, text_base_name(path));
	if (*path)
		near_names_offer(names, text,
				 name_distance(text_base_name(typed), text_base_name(path)));
}

static char *without_wildcards(const struct pattern *pattern)
{
	char *word = xstrdup(pattern->glob ?: pattern->text), *out = word;
	for (const char *at = word; *at; at++)
		if (!strchr(pattern->regex ? "/^$.*+?\\" : "*?", *at))
			*out++ = *at;
	while (out > word && out[-1] == ':')
		out--;
	*out = '\0';
	return word;
}

void near_names_of_pattern(struct near_names *names, const struct pattern *pattern,
			   const struct profile *profile)
{
	AUTO_FREE char *typed = without_wildcards(pattern);
	if (pattern->kind == PATTERN_MODULE) {
		ARRAY_FOREACH(mapping, profile->mappings)
			offer_path(names, typed, "module:", mapping->path);
		return;
	}
	ARRAY_FOREACH(function, profile->functions) {
		if (pattern->kind == PATTERN_FILE) {
			offer_path(names, typed, "file:", function->file);
			continue;
		}
		AUTO_FREE char *class = name_class(function->name);
		AUTO_FREE char *plain = name_plain(function->name);
		offer_scoped(names, typed, class, "::");
		if (!strcasestr(class, typed))
			offer_scoped(names, typed,
				     strstr(function->name, "::") ? plain : function->name, "");
	}
}

void near_names_free(struct near_names *names)
{
	for (size_t i = 0; i < names->count; i++)
		free(names->items[i].text);
}
