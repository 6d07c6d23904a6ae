#include "formats/profile/pattern.h"

#include "common/cleanup.h"
#include "common/module_glob.h"
#include "common/text.h"
#include "formats/profile/names.h"

#include <string.h>

static bool parse_regex(struct pattern *pattern, struct error *err)
{
	AUTO_FREE char *expression = xstrndup(pattern->text + 1, strlen(pattern->text) - 2);
	AUTO_FREE regex_t *regex = xcalloc(1, sizeof *regex);
	int problem = regcomp(regex, expression, REG_EXTENDED | REG_NOSUB);
	if (problem) {
		char cause[128];
		regerror(problem, regex, cause, sizeof cause);
		return error_set(err, "'%s' is not a regular expression: %s", pattern->text, cause);
	}
	pattern->kind = PATTERN_REGEX;
	pattern->regex = TAKE(regex);
	return true;
}

/* `file::open` is a method. */
static const char *after_prefix(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);
	return text_starts_with(text, prefix) && text[length] != ':' ? text + length : NULL;
}

bool pattern_parse(const char *text, struct pattern *out, struct error *err)
{
	*out = (struct pattern){ .text = text };
	if (text[0] == '/' && text_ends_with(text + 1, "/"))
		return parse_regex(out, err);

	const char *file = after_prefix(text, "file:"), *module = after_prefix(text, "module:");
	const char *glob = file ?: module ?: text;
	if (!*glob)
		return error_set(err, "the pattern '%s' names nothing", text);
	if (file || module)
		out->kind = file ? PATTERN_FILE : PATTERN_MODULE;
	else if (text_ends_with(text, "::"))
		out->kind = PATTERN_CLASS;
	bool is_prefix = out->kind == PATTERN_CLASS || (glob != text && text_ends_with(glob, "/"));
	out->glob = xasprintf("%s%s", glob, is_prefix ? "*" : "");
	return true;
}

void pattern_free(struct pattern *pattern)
{
	free(pattern->glob);
	if (pattern->regex)
		regfree(pattern->regex);
	free(pattern->regex);
}

static bool matches_in_any_scope(const char *glob, const char *name)
{
	if (text_starts_with(glob, "::"))
		return glob_matches(glob + strlen("::"), name);
	for (const char *tail = name; tail; tail = name_after_scope(tail))
		if (glob_matches(glob, tail))
			return true;
	return false;
}

/* Users call `strcmp`; what runs is `strcmp@plt`, then a variant for the CPU, `__strcmp_evex`. */
static void drop_variant(char *name)
{
	static const char *const endings[] = { "_sse", "_ssse", "_avx", "_evex", "_erms", "_fma" };
	if (text_ends_with(name, "@plt"))
		*strrchr(name, '@') = '\0';
	for (size_t i = 0; i < COUNT_OF(endings) && text_starts_with(name, "__"); i++) {
		char *ending = strstr(name + strlen("__"), endings[i]);
		if (ending) {
			*ending = '\0';
			memmove(name, name + strlen("__"), strlen(name + strlen("__")) + 1);
		}
	}
}

static bool name_matches(const struct pattern *pattern, const struct function *function)
{
	const char *glob = pattern->glob;
	if (strcmp(glob, function->name) == 0 || strcmp(glob, function->linkage_name) == 0)
		return true;
	/* Only a pattern that spells out templates, parameters or dots is held against them: a
	 * class is not meant where it is merely another's argument. */
	if (strpbrk(glob, "<(.") && matches_in_any_scope(glob, function->name))
		return true;
	AUTO_FREE char *plain = name_plain(function->name);
	if (matches_in_any_scope(glob, plain))
		return true;
	drop_variant(plain);
	return strcmp(glob, plain) == 0;
}

static bool function_matches(const struct pattern *pattern, const struct function *function)
{
	if (pattern->kind == PATTERN_REGEX)
		return regexec(pattern->regex, function->name, 0, NULL, 0) == 0;
	if (pattern->kind == PATTERN_FILE)
		return path_glob_matches(pattern->glob, function->file);
	return name_matches(pattern, function);
}

bool pattern_matches(const struct pattern *pattern, const struct function *function,
		     const char *module_path)
{
	if (pattern->kind == PATTERN_MODULE)
		return module_glob_matches(pattern->glob, module_path ?: "");
	struct function whole = { .name = function->name ?: "",
				  .linkage_name = function->linkage_name ?: "",
				  .file = function->file ?: "" };
	return function_matches(pattern, &whole);
}

bool pattern_mark(const struct pattern *pattern, const struct profile *profile, bool *matches)
{
	bool by_module = pattern->kind == PATTERN_MODULE, found = false;
	size_t count = by_module ? profile->mappings.count : profile->functions.count;
	AUTO_FREE bool *owner_matches = xcalloc(count, sizeof *owner_matches);
	for (size_t i = 0; i < count; i++)
		owner_matches[i] =
			by_module ? module_glob_matches(pattern->glob,
							profile->mappings.items[i].path)
				  : function_matches(pattern, &profile->functions.items[i]);

	for (size_t i = 0; i < profile->locations.count; i++) {
		const struct location *location = &profile->locations.items[i];
		uint32_t owner = by_module ? location->mapping : location->function;
		if (owner < count && owner_matches[owner])
			matches[i] = found = true;
	}
	return found;
}
