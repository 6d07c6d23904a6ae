#include "cover/plan/scope.h"

#include "common/cleanup.h"
#include "formats/profile/pattern.h"

#include <fnmatch.h>

static const char *const system_modules[] = {
	"/usr/lib*",	  "/usr/bin/*",	     "/usr/sbin/*",	"/lib/*",
	"/lib64/*",	  "/bin/*",	     "/sbin/*",		"*/.rustup/*",
	"*/.cargo/bin/*", "*/lib/rustlib/*", "*/libexec/gcc/*", NULL,
};
static const char *const system_sources[] = {
	"/usr/include/*",
	"/usr/local/include/*",
	"/usr/lib/*",
	"*/include/c++/*",
	"*/lib/gcc/*",
	"*/lib/clang/*",
	"/rustc/*",
	"/usr/src/rustc-*",
	"/rust/deps/*",
	"/cargo/registry/*",
	"*/.cargo/registry/*",
	"*/lib/rustlib/*",
	"*/libgcc/*",
	"*/libsanitizer/*",
	"*/compiler-rt/*",
	"*sysdeps/x86*",
	NULL,
};

static bool is_listed(const char *const *globs, const char *path)
{
	while (*globs && fnmatch(*globs, path, 0) != 0)
		globs++;
	return *globs;
}

bool choice_add(struct choice *choice, const char *pattern, bool is_exception, struct error *err)
{
	AUTO_FREE struct pattern *parsed = xcalloc(1, sizeof *parsed);
	if (!pattern_parse(pattern, parsed, err))
		return false;
	if (is_exception)
		ARRAY_PUSH(choice->except, TAKE(parsed));
	else
		ARRAY_PUSH(choice->only, TAKE(parsed));
	return true;
}

static void free_patterns(struct pattern **patterns, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		pattern_free(patterns[i]);
		free(patterns[i]);
	}
	free(patterns);
}

void choice_free(struct choice *choice)
{
	free_patterns(choice->only.items, choice->only.count);
	free_patterns(choice->except.items, choice->except.count);
}

static bool matches(const struct pattern *pattern, struct code_place place)
{
	struct function function = { place.function, place.linkage_name, place.file, 0 };
	return pattern_matches(pattern, &function, place.module);
}

bool module_is_the_systems(const char *path)
{
	return is_listed(system_modules, path);
}

bool choice_has_module(const struct choice *choice, const char *path, enum module_role role)
{
	struct code_place place = { .module = path };
	ARRAY_FOREACH(pattern, choice->except)
		if ((*pattern)->kind == PATTERN_MODULE && matches(*pattern, place))
			return false;
	bool is_own = role == ROLE_COMMAND || !module_is_the_systems(path);
	ARRAY_FOREACH(pattern, choice->only)
		if ((*pattern)->kind == PATTERN_MODULE ? matches(*pattern, place) : is_own)
			return true;
	return !choice->only.count && is_own && role != ROLE_LIBRARY;
}

bool choice_has_file(const struct choice *choice, const char *path)
{
	struct code_place place = { .file = path };
	ARRAY_FOREACH(pattern, choice->except)
		if ((*pattern)->kind == PATTERN_FILE && matches(*pattern, place))
			return false;
	return choice->has_system_headers || !is_listed(system_sources, path);
}

bool choice_has_code(const struct choice *choice, struct code_place place)
{
	ARRAY_FOREACH(pattern, choice->except)
		if (matches(*pattern, place))
			return false;
	ARRAY_FOREACH(pattern, choice->only)
		if (matches(*pattern, place))
			return true;
	return !choice->only.count;
}
