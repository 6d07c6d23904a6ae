#include "cli/doctor/checks.h"
#include "cli/doctor/doctor.h"
#include "cli/doctor/finding.h"
#include "common/cleanup.h"
#include "common/protocol/paths.h"
#include "common/protocol/sockets.h"
#include "common/text.h"
#include "formats/input/lines.h"
#include "formats/profile/limits.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>

#define TASK_WORK_OPTION "CONFIG_POSIX_CPU_TIMERS_TASK_WORK"

struct line_search {
	const char *prefix;
	char *rest;
};

static bool match_line(void *context, struct line *line, struct error *err)
{
	(void)err;
	struct line_search *search = context;
	if (!search->rest && text_starts_with(line->text, search->prefix))
		search->rest = xstrdup(trimmed(line->text + strlen(search->prefix)));
	return true;
}

/* What follows `prefix` on the first line that has it, or "", for the caller to free. NULL if the
 * file, which may be gzipped, cannot be read. */
static char *read_setting(const char *path, const char *prefix)
{
	struct bytes content;
	struct error err;
	if (!file_read(path, LIMIT_ENTRY_MIB * MIB, &content, &err))
		return NULL;
	struct line_search search = { prefix, NULL };
	if (lines_visit(content, match_line, &search, &err) && !search.rest)
		search.rest = xstrdup("");
	free(content.data);
	return search.rest;
}

static void examine_product_file(const char *name)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	char path[PATH_MAX];
	struct error err;
	if (!self)
		print_finding(VERDICT_PROBLEM, name,
			      "cannot be sought, since /proc is not mounted");
	else if (find_sibling(self, name, path, &err))
		print_finding(VERDICT_OK, name, "%s", path);
	else
		print_finding(VERDICT_PROBLEM, name, "%s", err.message);
}

static void examine_engines(void)
{
	static const struct {
		enum check check;
		const char *subject, *call, *use;
	} engines[] = {
		{ CHECK_TIMER, "engine timer", "timer_create", "the default" },
		{ CHECK_PERF, "engine perf", "perf_event_open",
		  "for rates above the kernel's tick" },
		{ CHECK_ITIMER, "engine itimer", "setitimer", "the last resort" },
	};
	bool any_works = false;
	for (size_t i = 0; i < COUNT_OF(engines); i++) {
		const char *refusal = check_refusal(engines[i].check);
		if (refusal)
			print_finding(VERDICT_NOTE, engines[i].subject, "unavailable (%s: %s)",
				      engines[i].call, refusal);
		else
			print_finding(VERDICT_OK, engines[i].subject, "works; %s", engines[i].use);
		any_works |= !refusal;
	}
	if (!any_works)
		print_finding(VERDICT_PROBLEM, "engines",
			      "none works, so no CPU samples can be taken");
}

static void examine_tick(void)
{
	struct timespec tick;
	if (clock_getres(CLOCK_MONOTONIC_COARSE, &tick) == 0 && tick.tv_nsec > 0)
		print_finding(VERDICT_OK, "kernel tick",
			      "%.0f Hz; only the perf engine samples faster",
			      (double)SECOND_NS / (double)tick.tv_nsec);
	else
		print_finding(VERDICT_NOTE, "kernel tick", "unknown");
}

static void examine_task_work(const struct utsname *system)
{
	AUTO_FREE char *in_boot = xasprintf("/boot/config-%s", system->release);
	AUTO_FREE char *value = read_setting("/proc/config.gz", TASK_WORK_OPTION "=")
					?: read_setting(in_boot, TASK_WORK_OPTION "=");
	if (value && *value == 'y')
		print_finding(VERDICT_OK, "CPU timers",
			      "never interrupt a system call (" TASK_WORK_OPTION "=y)");
	else
		print_finding(VERDICT_NOTE, "CPU timers",
			      "%s " TASK_WORK_OPTION
			      "; without it a sample may, rarely, end a call such as "
			      "poll or nanosleep early with EINTR",
			      value ? "the kernel lacks"
				    : "no kernel configuration is at hand to tell of");
}

static void examine_paranoia(void)
{
	enum { HIGHEST_THAT_ALLOWS = 2 };
	AUTO_FREE char *level = read_setting("/proc/sys/kernel/perf_event_paranoid", "");
	if (!level)
		print_finding(VERDICT_NOTE, "perf_event_paranoid",
			      "absent: the kernel has no perf events, or hides them");
	else if (strtol(level, NULL, 10) <= HIGHEST_THAT_ALLOWS)
		print_finding(VERDICT_OK, "perf_event_paranoid", "%s; allows the perf engine",
			      level);
	else
		print_finding(VERDICT_NOTE, "perf_event_paranoid",
			      "%s; the perf engine needs CAP_PERFMON, or "
			      "'sysctl kernel.perf_event_paranoid=2'",
			      level);
}

static void examine_yama(void)
{
	AUTO_FREE char *scope = read_setting("/proc/sys/kernel/yama/ptrace_scope", "");
	long level = scope ? strtol(scope, NULL, 10) : 0;
	if (level < 2)
		print_finding(VERDICT_OK, "Yama", "%s%s; the collector may read blocked threads",
			      scope ? "ptrace_scope " : "not in use", scope ?: "");
	else
		print_finding(level == 2 && geteuid() == 0 ? VERDICT_NOTE : VERDICT_PROBLEM, "Yama",
			      "ptrace_scope %s; blocked time has no stacks %s", scope,
			      level == 2 ? "unless the collector has CAP_SYS_PTRACE, or after "
					   "'sysctl kernel.yama.ptrace_scope=1'"
					 : "until the machine starts with a lower setting");
}

static void examine_seccomp(void)
{
	AUTO_FREE char *mode = read_setting("/proc/self/status", "Seccomp:");
	if (mode && strtol(mode, NULL, 10) != 0)
		print_finding(VERDICT_NOTE, "seccomp",
			      "a filter is in force, as in most containers; the other rows "
			      "show what it allows");
	else
		print_finding(VERDICT_OK, "seccomp", "no filter");
}

static void examine_facilities(void)
{
	static const struct {
		enum check check;
		enum verdict if_refused;
		const char *subject, *use, *consequence;
	} facilities[] = {
		{ CHECK_PROC_SYSCALL, VERDICT_PROBLEM, "/proc/PID/syscall",
		  "tells where a thread waits", "blocked time has no stacks" },
		{ CHECK_READ_MEMORY, VERDICT_PROBLEM, "/proc/PID/mem",
		  "reads a blocked thread's stack", "blocked time has no stacks" },
		{ CHECK_PROC_SCHEDSTAT, VERDICT_PROBLEM, "/proc/PID/schedstat",
		  "tells whether a thread has run", "blocked time has no stacks" },
		{ CHECK_MEMFD, VERDICT_NOTE, "memfd", "samples travel in shared memory",
		  "samples travel over a socket, which costs more" },
	};
	for (size_t i = 0; i < COUNT_OF(facilities); i++) {
		const char *refusal = check_refusal(facilities[i].check);
		if (refusal)
			print_finding(facilities[i].if_refused, facilities[i].subject,
				      "unavailable (%s); %s", refusal, facilities[i].consequence);
		else
			print_finding(VERDICT_OK, facilities[i].subject, "works; %s",
				      facilities[i].use);
	}
}

/* The sampler sends stacks only to a collector of its own user, or of root. */
static bool report_collector(const char *path)
{
	struct stat file;
	if (stat(path, &file) < 0 || !S_ISSOCK(file.st_mode) ||
	    (file.st_uid != geteuid() && file.st_uid != 0) || access(path, W_OK) < 0 ||
	    !socket_has_listener(path))
		return false;
	print_finding(VERDICT_OK, "collector", "listens on %s; a preloaded program reports to it",
		      path);
	return true;
}

static void examine_collector(void)
{
	AUTO(collector_sockets_free)
	struct collector_sockets sockets = collector_sockets_list(NULL);
	for (size_t i = 0; i < sockets.count; i++)
		if (report_collector(sockets.paths[i]))
			return;
	if (sockets.is_named)
		print_finding(
			VERDICT_NOTE, "collector",
			"SLEEPY_SOCKET is %s, but no sleepyd of yours is seen to listen there",
			sockets.paths[0]);
	else
		print_finding(VERDICT_OK, "collector",
			      "none is running; each recording starts its own");
}

void doctor_examine_machine(void)
{
	struct utsname system = { 0 };
	uname(&system);
	printf("This machine: %s %s, %s\n", system.sysname, system.release, system.machine);
	examine_product_file("libsleepy.so");
	examine_product_file("sleepyd");
	examine_engines();
	examine_tick();
	examine_task_work(&system);
	examine_paranoia();
	examine_yama();
	examine_seccomp();
	examine_facilities();
	examine_collector();
}
