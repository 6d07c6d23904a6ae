#include "analysis/select/ownership.h"

#include "analysis/select/frames.h"
#include "common/cleanup.h"
#include "common/key_set.h"
#include "common/text.h"

#include <fnmatch.h>

/* Each list holds globs, and ends with NULL. */
static const char *const runtime_modules[] = {
	"libc.so*",	"libc-[0-9]*",	  "libm.so*",	     "libm-[0-9]*", "libmvec[.-]*",
	"libdl[.-]*",	"librt[.-]*",	  "libpthread[.-]*", "ld-linux*",   "ld-musl*",
	"ld-[0-9]*",	"libgcc_s*",	  "libstdc++*",	     "libc++*",	    "libgfortran*",
	"libquadmath*", "libgomp*",	  "libomp.so*",	     "libstd-*.so", "linux-vdso*",
	"\\[vdso]",	"\\[vsyscall]",	  "\\[kernel*",	     "vmlinux*",    "python[23]*",
	"python",	"libpython[23]*", "libjvm.so",	     "libnode.so*", "node",
	NULL,
};
static const char *const library_modules[] = {
	"/lib/*",
	"/lib64/*",
	"/bin/*",
	"/sbin/*",
	"/usr/lib*",
	"/usr/bin/*",
	"/usr/sbin/*",
	"/usr/local/lib*",
	"*/site-packages/*",
	"*/dist-packages/*",
	"*conda*/lib/lib*.so*",
	"*/lib/python3*/*",
	NULL,
};
static const char *const runtime_files[] = {
	"*/include/c++/*",
	"/usr/lib/gcc/*",
	"*/lib/clang/*",
	"/usr/include/*bits/*",
	"/rustc/*",
	"/usr/src/rustc-*",
	"/rust/deps/*",
	"*/lib/rustlib/*",
	"library/std/*",
	"library/core/*",
	"library/alloc/*",
	"/usr/local/go/src/*",
	"*/go/*/libexec/src/*",
	"/opt/hostedtoolcache/go/*",
	"/usr/lib/go*/src/*",
	"*/src/runtime/*.go",
	"*/src/runtime/*.s",
	"<frozen *",
	"node:*",
	NULL,
};
static const char *const library_files[] = {
	"/usr/include/*",      "/usr/local/include/*",
	"/usr/src/debug/*",    "*/.cargo/registry/*",
	"*/cargo/registry/*",  "*/pkg/mod/*",
	"*/site-packages/*",   "*/.conan*/*",
	"*/vcpkg_installed/*", "*/dist-packages/*",
	"*/lib/python3*/*",    "*/lib64/python3*/*",
	"*/node_modules/*",    NULL,
};
/* For frames that have no file. */
static const char *const runtime_names[] = { "std::*",	     "__gnu_cxx::*",
					     "*@plt",	     "*_\\[k]",
					     "\\[unknown]*", "\\[anonymous]+0x*",
					     "0x*",	     NULL };

static bool is_among(const char *text, const char *const *globs)
{
	for (; *globs; globs++)
		if (fnmatch(*globs, text, 0) == 0)
			return true;
	return false;
}

static enum owner owner_of_module(const char *path)
{
	if (is_among(text_base_name(path), runtime_modules))
		return OWNER_RUNTIME;
	return is_among(path, library_modules) ? OWNER_LIBRARY : OWNER_USER;
}

static enum owner owner_of_file(const char *path)
{
	if (is_among(path, runtime_files))
		return OWNER_RUNTIME;
	return is_among(path, library_files) ? OWNER_LIBRARY : OWNER_USER;
}

/* An installed command's few lines only call its package. */
static bool is_launcher(const struct function *function)
{
	return strcmp(function->name, "<module>") == 0 && strstr(function->file, "/bin/") &&
	       !strchr(text_base_name(function->file), '.');
}

/* The caller frees it. Globs are slow, so each file is judged once. */
static uint8_t *owners_of_functions(const struct profile *profile)
{
	uint8_t *owners = xcalloc(profile->functions.count, 1);
	AUTO_FREE uint8_t *of_file = xcalloc(profile->functions.count, 1);
	AUTO(key_set_free) struct key_set files = { 0 };
	for (size_t i = 0; i < profile->functions.count; i++) {
		const struct function *function = &profile->functions.items[i];
		struct key file = key_set_add(&files, &function->file, sizeof function->file);
		if (file.is_new)
			of_file[file.number] = owner_of_file(function->file);
		owners[i] = !*function->file && is_among(function->name, runtime_names)
				    ? OWNER_RUNTIME
				    : of_file[file.number];
		if (is_launcher(function))
			owners[i] = MIN(owners[i], OWNER_LIBRARY);
	}
	return owners;
}

/* A static program holds its libc, which is what has no lines among the user's code that has. */
static void find_static_runtime(const struct profile *profile, uint8_t *owners)
{
	enum { HAS_LIBC = 1, HAS_LINES = 2 };
	AUTO_FREE uint8_t *found = xcalloc(profile->mappings.count, 1);
	const struct location *locations = profile->locations.items;
	for (size_t i = 0; i < profile->locations.count; i++) {
		if (locations[i].mapping == PROFILE_NO_MAPPING || owners[i] != OWNER_USER)
			continue;
		if (text_starts_with(frame_function(profile, i)->name, "__libc_start_"))
			found[locations[i].mapping] |= HAS_LIBC;
		else if (locations[i].line > 0)
			found[locations[i].mapping] |= HAS_LINES;
	}
	for (size_t i = 0; i < profile->locations.count; i++)
		if (locations[i].mapping != PROFILE_NO_MAPPING &&
		    !*frame_function(profile, i)->file &&
		    found[locations[i].mapping] == (HAS_LIBC | HAS_LINES))
			owners[i] = OWNER_RUNTIME;
}

uint8_t *frame_owners(const struct profile *profile)
{
	AUTO_FREE uint8_t *of_module = xcalloc(profile->mappings.count, 1);
	for (size_t i = 0; i < profile->mappings.count; i++)
		of_module[i] = owner_of_module(profile->mappings.items[i].path);
	AUTO_FREE uint8_t *of_function = owners_of_functions(profile);

	uint8_t *owners = xcalloc(profile->locations.count, 1);
	for (size_t i = 0; i < profile->locations.count; i++) {
		const struct location *location = &profile->locations.items[i];
		owners[i] = of_function[location->function];
		if (location->mapping != PROFILE_NO_MAPPING)
			owners[i] = MIN(owners[i], of_module[location->mapping]);
	}
	find_static_runtime(profile, owners);
	return owners;
}

enum owner best_owner(const struct sample *sample, uint32_t depth, const uint8_t *traits,
		      const uint8_t *owners)
{
	enum owner best = OWNER_RUNTIME;
	for (uint32_t level = 0; level < depth; level++)
		if (!(traits[sample->stack[level]] & FRAME_MARKER))
			best = MAX(best, owners[sample->stack[level]]);
	return best;
}

uint32_t own_level(const struct sample *sample, const uint8_t *traits, const uint8_t *owners)
{
	uint32_t depth = depth_without_start_up(sample, traits);
	enum owner best = best_owner(sample, depth, traits, owners);
	for (uint32_t level = 0; level < depth; level++)
		if (owners[sample->stack[level]] >= best)
			return level;
	return 0;
}
