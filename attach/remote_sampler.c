/* The stand-in's process and its rounds. */
#include "attach/attach.h"
#include "attach/pid_scan.h"
#include "attach/process.h"
#include "attach/process_facts.h"
#include "common/cleanup.h"
#include "common/os/resource_limit.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>

#define SHORTEST_ROUND_NS MILLISECOND_NS
#define SHORT_TURN_NS (300 * MICROSECOND_NS)
#define WATCHING_ROUND_NS \
	(20 * MILLISECOND_NS) /* While it only waits for a program without a sampler. */
#define LONGEST_ROUND_NS (10 * MILLISECOND_NS)
#define LONGEST_PAUSE_NS (100 * MILLISECOND_NS)
enum { CONTROL_FD = STDERR_FILENO + 1 };
enum { ROUNDS_PER_CHECK = 32 }; /* Whether the collector lives. */

static struct attach_plan *plan;
static const struct tree *tree;
static struct subject *subjects;
static int signals, recorder;
static bool is_asked_to_end;

static struct subject *find_subject(int pid)
{
	struct subject *subject;
	HASH_FIND_INT(subjects, &pid, subject);
	return subject;
}

static struct subject *add_subject(int pid, bool is_young)
{
	struct subject *subject = subject_create(pid, plan, tree, is_young);
	HASH_ADD_INT(subjects, image.pid, subject);
	return subject;
}

/* One whose parent has ended at once is known by the variable that it has inherited. */
static void adopt_if_descendant(int pid)
{
	char assignment[TREE_TEXT_SIZE];
	tree_format(tree, assignment);
	if (!find_subject(pid) &&
	    (find_subject(process_parent(pid)) || procfs_has_variable(pid, assignment, "")))
		add_subject(pid, true);
}

/* A shell's descendants may include us. */
static bool is_our_own(int pid)
{
	return pid == getpid() || pid == recorder || pid == (int)tree->collector ||
	       process_parent(pid) == (int)tree->collector;
}

static void adopt_if_born_to_subject(int pid)
{
	if (!find_subject(pid) && find_subject(process_parent(pid)) && !is_our_own(pid))
		add_subject(pid, true);
}

/* A parent's id is mostly lower than its child's, so few passes are needed. */
static void adopt_present_descendants(struct subject *first)
{
	for (size_t before = 0; before != HASH_COUNT(subjects);) {
		before = HASH_COUNT(subjects);
		DIR *processes = opendir("/proc");
		for (const struct dirent *entry; processes && (entry = readdir(processes));) {
			int pid = atoi(entry->d_name);
			struct error err;
			if (pid && !find_subject(pid) && find_subject(process_parent(pid)) &&
			    !is_our_own(pid) && !subject_begin(add_subject(pid, false), &err) &&
			    first->image.feed.ring.control) {
				error_prefix(&err, "its descendant %d was not profiled", pid);
				feed_warning(&first->image.feed, err.message);
			}
		}
		if (processes)
			closedir(processes);
	}
}

static bool begin_with_processes(struct error *err)
{
	for (size_t i = 0; i < plan->pid_count; i++)
		if (!find_subject(plan->pids[i]) &&
		    !subject_begin(add_subject(plan->pids[i], false), err))
			return error_prefix(err, "process %d", plan->pids[i]);
	if (!plan->skips_children)
		adopt_present_descendants(subjects);
	return true;
}

static bool begin_with_command(struct error *err)
{
	struct subject *first = add_subject(plan->pid, true);
	return plan->has_preload || subject_announce(first, err);
}

static void serve_stops(void)
{
	for (struct stopped_thread stopped; stops_next(&stopped);) {
		struct subject *subject = find_subject(stopped.pid);
		struct runner *runner = subject && subject->is_sampled
						? roster_find(&subject->roster, stopped.tid)
						: NULL;
		if (runner)
			runner_take_stop(runner, &stopped);
		else
			stop_release(&stopped);
	}
}

/* `control` may be -1. */
static void wait_until(int64_t deadline_ns, int control)
{
	struct pollfd watched[] = { { .fd = signals, .events = POLLIN },
				    { .fd = control, .events = POLLIN } };
	serve_stops();
	do {
		struct timespec rest =
			timespec_from_ns(MAX(0, deadline_ns - clock_ns(CLOCK_MONOTONIC)));
		if (ppoll(watched, COUNT_OF(watched), &rest, NULL) <= 0)
			return;
		struct signalfd_siginfo signal;
		if (watched[0].revents && read(signals, &signal, sizeof signal) > 0)
			is_asked_to_end |= signal.ssi_signo != SIGCHLD;
		serve_stops();
		is_asked_to_end |= watched[1].revents != 0;
	} while (!is_asked_to_end && clock_ns(CLOCK_MONOTONIC) < deadline_ns);
}

/* Returns how long the next round may wait. */
static int64_t run_round(int64_t round_ns, struct births *births)
{
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC), pause_ns = LONGEST_PAUSE_NS;
	if (births)
		births_list(births, plan->command ? adopt_if_descendant : adopt_if_born_to_subject);
	struct subject *subject, *next;
	HASH_ITER(hh, subjects, subject, next) {
		is_asked_to_end |= feed_is_unwanted(&subject->image.feed);
		if (subject_attend(subject, now_ns, round_ns, HASH_COUNT(subjects))) {
			pause_ns = MIN(pause_ns, subject->is_sampled || !plan->has_preload
							 ? round_ns
							 : MAX(WATCHING_ROUND_NS,
							       subject->next_look_ns - now_ns));
		} else {
			HASH_DEL(subjects, subject);
			subject_free(subject);
		}
	}
	return pause_ns;
}

static void follow(int control, struct births *births)
{
	int64_t round_ns = MAX(SHORTEST_ROUND_NS, MIN(plan->period_ns, LONGEST_ROUND_NS));
	int64_t pause_ns = plan->has_preload ? WATCHING_ROUND_NS : round_ns;
	for (unsigned round = 0; subjects && !is_asked_to_end; round++) {
		/* A random length keeps the rounds from falling into step with the program. */
		wait_until(clock_ns(CLOCK_MONOTONIC) + pause_ns / 2 + random() % pause_ns, control);
		pause_ns = run_round(round_ns, births);
		if (round % ROUNDS_PER_CHECK == 0 && !procfs_live_thread((int)tree->collector))
			break;
	}
	HASH_FREE_ALL(subjects, subject_free);
}

/* Since Linux 6.12 a task that asks for short turns gets the CPU as soon as it wakes. Otherwise it
 * would get it where the program yields, and leave a stopped thread waiting. */
static void ask_for_short_turns(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime_ns, deadline_ns, period_ns;
	} attributes;
	if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 ||
	    attributes.policy != SCHED_OTHER)
		return;
	attributes.runtime_ns = SHORT_TURN_NS;
	syscall(SYS_sched_setattr, 0, &attributes, 0);
}

/* It must hold none of the command's streams, and be out of the reach of the terminal's signals. */
static void stand_apart(int control)
{
	setsid();
	prctl(PR_SET_NAME,
	      "stand-in"); /* Whoever kills every `sleepy` must leave it to clean up. */
	prctl(PR_SET_TIMERSLACK, 1);
	ask_for_short_turns();
	dup2(control, CONTROL_FD);
	closefrom(CONTROL_FD + 1);
	for (int fd = 0; fd < CONTROL_FD; fd++) {
		close(fd);
		open("/dev/null", O_RDWR);
	}
	if (chdir("/") != 0) /* Its folder may be on a disk that the command wants to unmount. */
		perror("sleepy: /");
	static const int limits[] = { RLIMIT_NOFILE, RLIMIT_MEMLOCK, RLIMIT_FSIZE };
	for (size_t i = 0; i < COUNT_OF(limits); i++)
		raise_limit(limits[i]);
	sigset_t set;
	sigfillset(&set);
	sigprocmask(SIG_SETMASK, &set, NULL);
	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	sigaddset(&set, SIGTERM);
	signal(SIGCHLD, SIG_DFL);
	signals = signalfd(-1, &set, SFD_CLOEXEC);
	srandom(clock_ns(CLOCK_MONOTONIC));
}

__attribute__((noreturn)) static void stand_in(int control)
{
	stand_apart(control);
	control = CONTROL_FD;
	struct births births;
	births_open(&births);
	struct error outcome = { "" };
	bool has_begun = (plan->command ? begin_with_command : begin_with_processes)(&outcome);
	send(control, &outcome, sizeof outcome, MSG_NOSIGNAL);
	if (has_begun)
		follow(plan->command ? -1 : control, plan->skips_children ? NULL : &births);
	close(control);
	while (stops_are_pending())
		wait_until(clock_ns(CLOCK_MONOTONIC) + SECOND_NS / 10, -1);
	_exit(0);
}

bool attach_start(struct attach_plan *new_plan, const struct tree *new_tree, int *control,
		  struct error *err)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return error_from_errno(err, errno, "cannot create a socket");
	AUTO_CLOSE int ours = ends[0], theirs = ends[1];
	plan = new_plan;
	tree = new_tree;
	recorder = getpid();
	pid_t child = fork();
	if (child < 0)
		return error_from_errno(err, errno, "cannot start a process");
	close_fd(child ? &theirs : &ours);
	if (child == 0)
		stand_in(theirs);
	if (recv(ours, err, sizeof *err, 0) != sizeof *err)
		return error_set(err, "the process that was to sample it died");
	if (err->message[0])
		return false;
	*control = take_fd(&ours);
	return true;
}
