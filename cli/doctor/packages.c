#include "cli/doctor/packages.h"

#include "common/cleanup.h"
#include "common/memory.h"
#include "common/text.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

/* A package may list /lib/x for what has become /usr/lib/x. */
static const char *without_usr(const char *path)
{
	return text_starts_with(path, "/usr/") ? path + strlen("/usr") : path;
}

/* Its output; NULL on a system without dpkg. */
static FILE *start_query(char **words, pid_t *child)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) != 0)
		return NULL;
	posix_spawn_file_actions_t files;
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, ends[1], STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	int code = posix_spawnp(child, words[0], &files, NULL, words, (char *[]){ NULL });
	posix_spawn_file_actions_destroy(&files);
	close(ends[1]);
	if (code)
		close(ends[0]);
	return code ? NULL : fdopen(ends[0], "r");
}

/* A line is `PACKAGE[:ARCHITECTURE][, ...]: PATH`, or else tells of a diversion. */
static void read_answers(FILE *answers, char *const *real_paths, size_t count, char **packages)
{
	AUTO_FREE char *line = NULL;
	for (size_t capacity = 0; getline(&line, &capacity, answers) > 0;) {
		line[strcspn(line, "\n")] = '\0';
		const char *path = strstr(line, ": /");
		size_t length = strcspn(line, ":, ");
		for (size_t i = 0; path && line[length] != ' ' && i < count; i++)
			if (real_paths[i] && !packages[i] &&
			    strcmp(without_usr(path + 2), without_usr(real_paths[i])) == 0)
				packages[i] = xstrndup(line, length);
	}
}

void debian_packages_find(const char *const *paths, size_t count, char **packages)
{
	enum { FIRST_PATH = 2 };
	AUTO_FREE char **real_paths = xcalloc(count, sizeof *real_paths);
	AUTO_FREE char **words = xcalloc(FIRST_PATH + 2 * count + 1, sizeof *words);
	size_t word_count = 0;
	words[word_count++] = xstrdup("dpkg-query");
	words[word_count++] = xstrdup("--search");
	for (size_t i = 0; i < count; i++) {
		real_paths[i] = paths[i] ? realpath(paths[i], NULL) : NULL;
		if (!real_paths[i])
			continue;
		words[word_count++] = xstrdup(without_usr(real_paths[i]));
		words[word_count++] = xasprintf("/usr%s", without_usr(real_paths[i]));
	}
	pid_t child;
	FILE *answers = word_count > FIRST_PATH ? start_query(words, &child) : NULL;
	if (answers) {
		read_answers(answers, real_paths, count, packages);
		fclose(answers);
		waitpid(child, NULL, 0);
	}
	for (size_t i = 0; i < word_count; i++)
		free(words[i]);
	for (size_t i = 0; i < count; i++)
		free(real_paths[i]);
}
