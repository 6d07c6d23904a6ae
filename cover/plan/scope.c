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

bool scope_add(struct scope *scope, const char *pattern, bool is_exception, struct error *err)
{
	AUTO_FREE struct pattern *parsed = xcalloc(1, sizeof *parsed);
	if (!pattern_parse(pattern, parsed, err))
		return false;
	if (is_exception)
		ARRAY_PUSH(scope->except, TAKE(parsed));
	else
		ARRAY_PUSH(scope->only, TAKE(parsed));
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

void scope_free(struct scope *scope)
{
	free_patterns(scope->only.items, scope->only.count);
	free_patterns(scope->except.items, scope->except.count);
}

static bool matches(const struct pattern *pattern, struct code_location location)
{
	struct function function = { location.function, location.linkage_name, location.file, 0 };
	return pattern_matches(pattern, &function, location.module);
}

bool module_is_the_systems(const char *path)
{
	return is_listed(system_modules, path);
}

bool scope_has_module(const struct scope *scope, const char *path, enum module_role role)
{
	struct code_location location = { .module = path };
	ARRAY_FOREACH(pattern, scope->except)
		if ((*pattern)->kind == PATTERN_MODULE && matches(*pattern, location))
			return false;
	bool is_own = role == ROLE_COMMAND || !module_is_the_systems(path);
	ARRAY_FOREACH(pattern, scope->only)
		if ((*pattern)->kind == PATTERN_MODULE ? matches(*pattern, location) : is_own)
			return true;
	return !scope->only.count && is_own && role != ROLE_LIBRARY;
}

bool scope_has_file(const struct scope *scope, const char *path)
{
	struct code_location location = { .file = path };
	ARRAY_FOREACH(pattern, scope->except)
		if ((*pattern)->kind == PATTERN_FILE && matches(*pattern, location))
			return false;
	return scope->has_system_headers || !is_listed(system_sources, path);
}

bool scope_has_code(const struct scope *scope, struct code_location location)
{
	ARRAY_FOREACH(pattern, scope->except)
		if (matches(*pattern, location))
			return false;
	ARRAY_FOREACH(pattern, scope->only)
		if (matches(*pattern, location))
			return true;
	return !scope->only.count;
}
