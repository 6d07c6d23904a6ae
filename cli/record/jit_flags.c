#include "cli/record/jit_flags.h"

#include "cli/record/program.h"
#include "common/cleanup.h"
#include "common/jit_runtimes.h"

#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <sys/wait.h>

enum { TRIAL_SECONDS = 10 };

static bool is_about_profiling(const char *text)
{
	return text && (strstr(text, "--perf") || strstr(text, "PerfMap") ||
			strstr(text, "PreserveFramePointer"));
}

static bool has_own_flags(const struct jit_runtime *runtime, char **command)
{
	while (*++command)
		if (is_about_profiling(*command))
			return true;
	return is_about_profiling(getenv(runtime->variable ?: "JAVA_TOOL_OPTIONS"));
}

static void remove_map(pid_t pid)
{
	AUTO_FREE char *path = xasprintf("/tmp/perf-%d.map", pid);
	unlink(path);
}

static void add_flags(struct jit_flags *flags, const struct jit_runtime *runtime, char **command)
{
	if (runtime->variable) {
		const char *own = getenv(runtime->variable);
		AUTO_FREE char *value =
			xasprintf("%s%s%s", runtime->flags, own ? " " : "", own ?: "");
		setenv(runtime->variable, value, 1);
		return;
	}
	ARRAY_PUSH(flags->command, *command);
	for (char *rest = flags->words = xstrdup(runtime->flags); rest;)
		ARRAY_PUSH(flags->command, strsep(&rest, " "));
	do
		ARRAY_PUSH(flags->command, *++command);
	while (*command);
}

/* Some releases refuse them, and some leave a log in the program's folder. */
static bool do_no_harm(const struct jit_runtime *runtime, const char *program)
{
	AUTO_FREE char *folder = xasprintf("%s/sleepy-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	if (!mkdtemp(folder))
		return false;
	pid_t pid = fork();
	if (pid == 0) {
		char *command[] = { (char *)program, (char *)runtime->trial, NULL };
		struct jit_flags flags = { 0 };
		unsetenv(runtime->variable ?: "JAVA_TOOL_OPTIONS"); /* It may load code. */
		add_flags(&flags, runtime, command);
		int null = open("/dev/null", O_RDWR);
		alarm(TRIAL_SECONDS);
		if (chdir(folder) == 0 && dup2(null, 0) == 0 && dup2(null, 1) == 1 &&
		    dup2(null, 2) == 2)
			execv(program, flags.command.items ?: command);
		_exit(1);
	}
	int status = 1;
	if (pid > 0 && waitpid(pid, &status, 0) == pid)
		remove_map(pid);
	AUTO_FREE char *pattern = xasprintf("%s/*", folder);
	glob_t left = { 0 };
	bool is_clean = glob(pattern, 0, NULL, &left) == GLOB_NOMATCH;
	for (size_t i = 0; i < left.gl_pathc; i++)
		unlink(left.gl_pathv[i]);
	globfree(&left);
	return rmdir(folder) == 0 && is_clean && status == 0;
}

char **jit_flags_supply(struct jit_flags *flags, char **command)
{
	const struct jit_runtime *runtime = jit_runtime_of(*command);
	if (!runtime || !runtime->trial || has_own_flags(runtime, command))
		return command;
	AUTO_FREE char *found = program_find(*command), *folder = getcwd(NULL, 0);
	AUTO_FREE char *program =
		found && folder ? xasprintf("%s/%s", *found == '/' ? "" : folder, found) : NULL;
	flags->were_given = program && do_no_harm(runtime, program);
	if (flags->were_given)
		add_flags(flags, runtime, command);
	return flags->command.items ?: command;
}

void jit_flags_clean_up(const struct jit_flags *flags, pid_t pid)
{
	if (flags->were_given)
		remove_map(pid);
}

void jit_flags_free(struct jit_flags *flags)
{
	free(flags->command.items);
	free(flags->words);
}
