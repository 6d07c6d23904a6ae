#include "cli/view_browser.h"

#include "common/cleanup.h"
#include "common/memory.h"

#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

enum { START_CHECKS = 100, CHECK_INTERVAL_US = 20000 };

static bool has_desktop(void)
{
	const char *x11 = getenv("DISPLAY"), *wayland = getenv("WAYLAND_DISPLAY");
	return (x11 && *x11) || (wayland && *wayland);
}

/* A browser in a window may run for days, so one that has not soon failed is left to it. Without a
 * desktop it may be one that needs the terminal, which the shell must not take back. */
static bool has_started(pid_t child, const char *program, struct error *err)
{
	int status = 0, flags = has_desktop() ? WNOHANG : 0;
	for (int check = 0; check < START_CHECKS && !waitpid(child, &status, flags); check++)
		usleep(CHECK_INTERVAL_US);
	return status == 0 || error_set(err, "%s could not show the report", program);
}

static bool run_browser(const char *command, const char *path, struct error *err)
{
	AUTO_FREE char *copy = xstrdup(command);
	/* The whole may be the path of a program, with spaces in it. */
	const char *separators = access(command, X_OK) == 0 ? "" : " \t";
	ARRAY(char *) words = { 0 };
	bool has_path = false;
	for (char *rest = copy, *word; (word = strtok_r(rest, separators, &rest));) {
		const char *mark = words.count ? strstr(word, "%s") : NULL;
		has_path |= mark != NULL;
		ARRAY_PUSH(words,
			   mark ? xasprintf("%.*s%s%s", (int)(mark - word), word, path, mark + 2)
				: xstrdup(word));
	}
	if (!words.count)
		return false;
	if (!has_path)
		ARRAY_PUSH(words, xstrdup(path));
	ARRAY_PUSH(words, NULL);

	pid_t child;
	int code = posix_spawnp(&child, words.items[0], NULL, NULL, words.items, environ);
	bool is_open = code ? error_from_errno(err, code, "cannot start %s", words.items[0])
			    : has_started(child, words.items[0], err);
	ARRAY_FOREACH(word, words)
		free(*word);
	free(words.items);
	return is_open;
}

bool browser_open(const char *path, struct error *err)
{
	error_set(err, "BROWSER names no program");
	AUTO_FREE char *commands = xstrdup(getenv("BROWSER") ?: "");
	for (char *rest = commands, *command; (command = strtok_r(rest, ":", &rest));)
		if (run_browser(command, path, err))
			return true;
	/* Why the user's own choice failed is the more useful to know. */
	struct error unused;
	return run_browser("xdg-open", path, *commands ? &unused : err);
}
