#include "cli/record/program.h"
#include "cli/doctor/doctor.h"
#include "cli/doctor/finding.h"
#include "cli/doctor/libraries.h"
#include "cli/doctor/module.h"
#include "cli/doctor/packages.h"
#include "common/cleanup.h"
#include "common/jit_runtimes.h"
#include "common/text.h"
#include "interpreters/interpreter.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { HEAD_SIZE = 256, MAX_SCRIPT_DEPTH = 5 }; /* Both as in the kernel. */

/* The command that a `#!` line runs, seen through env(1). Cuts up `line`. */
static const char *interpreter_in(char *line)
{
	line[strcspn(line, "\r\n")] = '\0';
	char *rest, *word = strtok_r(line + strlen("#!"), " \t", &rest);
	if (word && strcmp(text_base_name(word), "env") == 0)
		while ((word = strtok_r(NULL, " \t", &rest)) && (*word == '-' || strchr(word, '=')))
			continue;
	return word ?: "";
}

static void examine_preloading(const char *path, const struct load_order *order)
{
	const struct dynamic_info *info = &order->files.items[0].info;
	struct program_traits traits = program_inspect(path);
	struct stat file;
	if (traits.ignores_preload)
		print_finding(VERDICT_PROBLEM, "LD_PRELOAD",
			      "is ignored, since %s (setuid, setgid, setcap); record a plain copy "
			      "of it, or record as its "
			      "owner",
			      traits.ignores_preload);
	else if (traits.lacks_glibc)
		print_finding(VERDICT_NOTE, "LD_PRELOAD",
			      "is ignored, since %s; 'sleepy record' samples it from outside, but "
			      "cannot count its calls",
			      traits.lacks_glibc);
	else if (!info->interpreter)
		print_finding(VERDICT_NOTE, "LD_PRELOAD",
			      "this is a library; record a program that loads it");
	else if (stat(path, &file) == 0 && file.st_mode & (S_ISUID | S_ISGID))
		print_finding(
			VERDICT_NOTE, "LD_PRELOAD",
			"works for you, but not for users to whom its set-user-ID (setuid) or "
			"set-group-ID bit gives privileges");
	else
		print_finding(VERDICT_OK, "LD_PRELOAD", "works; it is dynamically linked");
	if (traits.uses_shared_asan)
		print_finding(VERDICT_NOTE, "AddressSanitizer",
			      "wants to be loaded first; 'sleepy record' sees to that, and with "
			      "LD_PRELOAD "
			      "set ASAN_OPTIONS=verify_asan_link_order=0");
}

static void print_row(const struct loaded_file *file, const struct module_health *health)
{
	static const char *const words[] = { "no", "some", "yes" };
	AUTO_FREE char *path = text_for_terminal(file->path ?: file->name);
	if (!file->path || !health->has_code)
		printf("  %-9s %-6s %-7s %s (%s)\n", "-", "-", "-", path,
		       file->path ? "no code" : "not found");
	else
		printf("  %-9s %-6s %-7s %s%s\n",
		       health->symbols == EXTENT_SOME ? "exported" : words[health->symbols],
		       words[health->lines], words[health->unwind_tables], path,
		       health->has_detached_file ? " (with its debug file)" : "");
}

static bool lacks_names(const struct module_health *health)
{
	return health->has_code && (health->symbols != EXTENT_ALL || health->lines != EXTENT_ALL);
}

/* `package` is NULL unless dpkg knows the file. */
static void advise_on_names(const char *path, const struct module_health *health,
			    const char *package)
{
	const char *name = text_base_name(path);
	const char *lack = health->symbols != EXTENT_ALL ? "symbols and lines" : "lines";
	bool is_systems =
		(text_starts_with(path, "/usr/") && !text_starts_with(path, "/usr/local/")) ||
		text_starts_with(path, "/lib");
	if (package)
		print_finding(VERDICT_NOTE, name, "for %s: apt install %s-%s", lack, package,
			      strcmp(package, "libc6") == 0 ? "dbg" : "dbgsym");
	else if (is_systems)
		print_finding(VERDICT_NOTE, name,
			      "for %s: install its debug package, as with 'dnf debuginfo-install'",
			      lack);
	else
		print_finding(VERDICT_NOTE, name, "for %s: compile %s with -g%s", lack,
			      health->lines == EXTENT_SOME ? "all of it" : "it",
			      health->symbols == EXTENT_ALL
				      ? ""
				      : " and do not strip it, or put its debug file beside it");
}

static void advise(const struct load_order *order, size_t index, const struct module_health *health,
		   const char *package)
{
	const struct loaded_file *file = &order->files.items[index];
	const char *name = text_base_name(file->name);
	if (!file->path) {
		print_finding(VERDICT_PROBLEM, name,
			      "not found, and %s needs it; install it, or set LD_LIBRARY_PATH",
			      text_base_name(order->files.items[file->needed_by].name));
		return;
	}
	if (health->problem.message[0])
		print_finding(VERDICT_PROBLEM, name, "%s", health->problem.message);
	if (health->has_code && health->unwind_tables != EXTENT_ALL)
		print_finding(VERDICT_PROBLEM, name,
			      "stacks through it may be cut short; for unwind tables, compile it "
			      "with -fasynchronous-unwind-tables");
	if (lacks_names(health) && !health->problem.message[0])
		advise_on_names(file->path, health, package);
}

static void examine_files(const struct load_order *order)
{
	size_t count = order->files.count;
	AUTO_FREE struct module_health *healths = xcalloc(count, sizeof *healths);
	AUTO_FREE const char **nameless = xcalloc(count, sizeof *nameless);
	AUTO_FREE char **packages = xcalloc(count, sizeof *packages);
	printf("\n  %-9s %-6s %-7s %s\n", "symbols", "lines", "unwind", "file");
	for (size_t i = 0; i < count; i++) {
		const struct loaded_file *file = &order->files.items[i];
		if (file->path)
			healths[i] = module_examine(file->path);
		nameless[i] = lacks_names(&healths[i]) ? file->path : NULL;
		print_row(file, &healths[i]);
	}
	putchar('\n');
	debian_packages_find(nameless, count, packages);
	bool has_packages = false;
	for (size_t i = 0; i < count; i++) {
		advise(order, i, &healths[i], packages[i]);
		has_packages |= packages[i] != NULL;
		free(packages[i]);
	}
	if (has_packages)
		print_finding(VERDICT_NOTE, "debug packages",
			      "-dbgsym packages are in the distribution's debug archive; or set "
			      "DEBUGINFOD_URLS to its debuginfod server when you record");
	if (count > 1)
		print_finding(VERDICT_NOTE, "dlopen",
			      "libraries that it opens while it runs are not listed");
}

static bool examine_interpreter(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct elf_image *file;
	struct error problem;
	struct interpreter interpreter;
	if (fd < 0 || !elf_image_open(fd, &file, &problem))
		return false;
	bool is_found = interpreter_find(file, &interpreter, &problem);
	if (is_found)
		print_finding(interpreter.kind ? VERDICT_OK : VERDICT_NOTE, "interpreter", "%s",
			      interpreter.kind ? "a profile shows the lines that it runs"
					       : problem.message);
	elf_image_close(file);
	return is_found;
}

static void examine_runtime(const struct load_order *order)
{
	ARRAY_FOREACH(file, order->files) {
		const struct jit_runtime *runtime = jit_runtime_of(file->name);
		AUTO_FREE char *advice = runtime ? jit_runtime_advice(runtime) : NULL;
		if (runtime)
			print_finding(VERDICT_NOTE, runtime->name,
				      "names the code that it compiles if it runs with %s", advice);
		if (runtime || (file->path && examine_interpreter(file->path)))
			return;
	}
}

static bool examine_elf(const char *path, struct error *err)
{
	AUTO(load_order_free) struct load_order order = { 0 };
	if (!load_order_find(path, &order, err))
		return false;
	examine_preloading(path, &order);
	examine_runtime(&order);
	examine_files(&order);
	return true;
}

static bool examine(const char *path, int depth, struct error *err)
{
	char head[HEAD_SIZE + 1] = "";
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0 || pread(fd, head, HEAD_SIZE, 0) < 0)
		return error_from_errno(err, errno, "cannot read %s", path);
	if (text_starts_with(head, ELFMAG))
		return examine_elf(path, err);
	if (!text_starts_with(head, "#!") || depth == MAX_SCRIPT_DEPTH)
		return error_set(
			err, "%s: it is neither an ELF program nor a script that names one", path);

	const char *command = interpreter_in(head);
	AUTO_FREE char *interpreter = program_find(command);
	if (!interpreter)
		return error_set(err, "%s: its interpreter '%s' is not on PATH", path, command);
	print_finding(VERDICT_NOTE, "script",
		      "%s runs it; unless a note below says otherwise, a profile shows that "
		      "program's functions, not the script's",
		      interpreter);
	return examine(interpreter, depth + 1, err);
}

bool doctor_examine_program(const char *path, struct error *err)
{
	AUTO_FREE char *shown = text_for_terminal(path);
	printf("\nThe program: %s\n", shown);
	/* A look at a program should not download the debug files of all its libraries. */
	const char *servers = getenv("DEBUGINFOD_URLS");
	if (servers && *servers)
		print_finding(VERDICT_OK, "debuginfod",
			      "is set up, and may supply what is missing below; it was not asked");
	unsetenv("DEBUGINFOD_URLS");
	return examine(path, 0, err);
}
