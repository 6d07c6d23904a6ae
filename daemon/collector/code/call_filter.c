#include "daemon/collector/code/call_filter.h"

#include "common/cleanup.h"
#include "common/comma_list.h"
#include "formats/profile/pattern.h"

struct pattern_list {
	ARRAY(struct pattern) patterns;
	ARRAY(char *) texts;
};

struct function_filter {
	struct pattern_list only, except;
};

static void parse_list(struct pattern_list *list, const char *text, struct error *problem)
{
	AUTO_FREE char *next = xstrdup(text);
	while (comma_list_take(&text, next)) {
		char *kept = xstrdup(next);
		struct pattern pattern;
		ARRAY_PUSH(list->texts, kept);
		if (pattern_parse(kept, &pattern, problem))
			ARRAY_PUSH(list->patterns, pattern);
	}
}

bool function_filter_has_regex(const char *list)
{
	AUTO_FREE char *next = xstrdup(list);
	while (comma_list_take(&list, next))
		if (next[0] == '/')
			return true;
	return false;
}

struct function_filter *function_filter_create(const char *only, const char *except,
					       struct error *problem)
{
	if (!*only && !*except)
		return NULL;
	struct function_filter *filter = xcalloc(1, sizeof *filter);
	parse_list(&filter->only, only, problem);
	parse_list(&filter->except, except, problem);
	return filter;
}

static void free_list(struct pattern_list *list)
{
	ARRAY_FOREACH(pattern, list->patterns)
		pattern_free(pattern);
	ARRAY_FOREACH(text, list->texts)
		free(*text);
	free(list->patterns.items);
	free(list->texts.items);
}

void function_filter_free(struct function_filter *filter)
{
	if (!filter)
		return;
	free_list(&filter->only);
	free_list(&filter->except);
	free(filter);
}

static bool any_matches(const struct pattern_list *list, const struct frame *function)
{
	struct source_name name = { 0 };
	if (function->names.count)
		name = function->names.items[function->names.count - 1];
	struct function plain = { name.function, name.linkage_name, name.file, 0 },
			overload = { name.signature, name.linkage_name, name.file, 0 };
	ARRAY_FOREACH(pattern, list->patterns)
		if (pattern_matches(pattern, &plain, function->binary->path) ||
		    (name.signature && pattern->kind == PATTERN_FUNCTION &&
		     strchr(pattern->text, '(') &&
		     pattern_matches(pattern, &overload, function->binary->path)))
			return true;
	return false;
}

bool function_filter_excludes(const struct function_filter *filter, const struct frame *function)
{
	return filter && ((filter->only.texts.count && !any_matches(&filter->only, function)) ||
			  any_matches(&filter->except, function));
}
