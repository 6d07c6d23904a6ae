#include "cli/doctor/packages.h"

#include "common/cleanup.h"
#include "common/key_set.h"
#include "common/text.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>

/* A package may list /lib/x for what has become /usr/lib/x. */
static const char *without_usr(const char *path)
{
	return text_starts_with(path, "/usr/") ? path + strlen("/usr") : path;
}

/* The list is named PACKAGE.list or PACKAGE:ARCHITECTURE.list. */
static char *package_of(const char *list)
{
	const char *name = text_base_name(list);
	return xstrndup(name, MIN(strcspn(name, ":"), strlen(name) - strlen(".list")));
}

static void search_list(const char *list, const struct key_set *wanted, const size_t *index_of,
			char **packages)
{
	FILE *file = fopen(list, "re");
	if (!file)
		return;
	AUTO_FREE char *line = NULL;
	for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
		const char *path = without_usr(line);
		uint32_t number;
		if (key_set_find(wanted, path, strcspn(path, "\n"), &number) &&
		    !packages[index_of[number]])
			packages[index_of[number]] = package_of(list);
	}
	fclose(file);
}

void debian_packages_find(const char *const *paths, size_t count, char **packages)
{
	AUTO(key_set_free) struct key_set wanted = { 0 };
	AUTO_FREE size_t *index_of = xcalloc(count, sizeof *index_of);
	for (size_t i = 0; i < count; i++) {
		AUTO_FREE char *real = paths[i] ? realpath(paths[i], NULL) : NULL;
		if (real)
			index_of[key_set_add(&wanted, without_usr(real), strlen(without_usr(real)))
					 .number] = i;
	}
	glob_t lists;
	if (!wanted.count || glob("/var/lib/dpkg/info/*.list", GLOB_NOSORT, NULL, &lists) != 0)
		return;
	for (size_t i = 0; i < lists.gl_pathc; i++)
		search_list(lists.gl_pathv[i], &wanted, index_of, packages);
	globfree(&lists);
}
