/* The remote sampler's process and its rounds. */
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
static struct attached_process *processes;
static int signals, recorder;
static bool is_asked_to_end;

static struct attached_process *find_attached_process(int pid)
{
	struct attached_process *attached_process;
	HASH_FIND_INT(processes, &pid, attached_process);
	return attached_process;
}

static struct attached_process *add_attached_process(int pid, bool is_young)
{
	struct attached_process *attached_process =
		attached_process_create(pid, plan, tree, is_young);
	HASH_ADD_INT(processes, image.pid, attached_process);
	return attached_process;
}

/* One whose parent has ended at once is known by the variable that it has inherited. */
static void adopt_if_descendant(int pid)
{
	char assignment[TREE_TEXT_SIZE];
	tree_format(tree, assignment);
	if (!find_attached_process(pid) && (find_attached_process(process_parent(pid)) ||
					    procfs_has_variable(pid, assignment, "")))
		add_attached_process(pid, true);
}

/* A shell's descendants may include us. */
static bool is_our_own(int pid)
{
	return pid == getpid() || pid == recorder || pid == (int)tree->collector ||
	       process_parent(pid) == (int)tree->collector;
}

static void adopt_if_born_to_attached_process(int pid)
{
	if (!find_attached_process(pid) && find_attached_process(process_parent(pid)) &&
	    !is_our_own(pid))
		add_attached_process(pid, true);
}

/* A parent's id is mostly lower than its child's, so few passes are needed. */
static void adopt_present_descendants(struct attached_process *first)
{
	for (size_t before = 0; before != HASH_COUNT(processes);) {
		before = HASH_COUNT(processes);
		DIR *listing = opendir("/proc");
		for (const struct dirent *entry; listing && (entry = readdir(listing));) {
			int pid = atoi(entry->d_name);
			struct error err;
			if (pid && !find_attached_process(pid) &&
			    find_attached_process(process_parent(pid)) && !is_our_own(pid) &&
			    !attached_process_begin(add_attached_process(pid, false), &err) &&
			    first->image.record_writer.ring.control) {
				error_prefix(&err, "its descendant %d was not profiled", pid);
				record_writer_warning(&first->image.record_writer, err.message);
			}
		}
		if (listing)
			closedir(listing);
	}
}

static bool begin_with_processes(struct error *err)
{
	for (size_t i = 0; i < plan->pid_count; i++)
		if (!find_attached_process(plan->pids[i]) &&
		    !attached_process_begin(add_attached_process(plan->pids[i], false), err))
			return error_prefix(err, "process %d", plan->pids[i]);
	if (!plan->skips_children)
		adopt_present_descendants(processes);
	return true;
}

static bool begin_with_command(struct error *err)
{
	struct attached_process *first = add_attached_process(plan->pid, true);
	first->is_command = true;
	return plan->has_preload || attached_process_announce(first, err);
}

static void serve_stops(void)
{
	for (struct stopped_thread stopped; stops_next(&stopped);) {
		struct attached_process *attached_process = find_attached_process(stopped.pid);
		struct attached_thread *attached_thread =
			attached_process && attached_process->is_sampled
				? thread_list_find(&attached_process->thread_list, stopped.tid)
				: NULL;
		if (attached_thread)
			attached_thread_take_stop(attached_thread, &stopped);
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
static int64_t run_round(int64_t round_ns, struct pid_scan *pid_scan)
{
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC), pause_ns = LONGEST_PAUSE_NS;
	if (pid_scan)
		pid_scan_list(pid_scan, plan->command ? adopt_if_descendant
						      : adopt_if_born_to_attached_process);
	struct attached_process *attached_process, *next;
	HASH_ITER(hh, processes, attached_process, next) {
		is_asked_to_end |=
			record_writer_is_unwanted(&attached_process->image.record_writer);
		if (attached_process_attend(attached_process, now_ns, round_ns,
					    HASH_COUNT(processes))) {
			pause_ns = MIN(pause_ns,
				       attached_process->is_sampled || !plan->has_preload
					       ? round_ns
					       : MAX(WATCHING_ROUND_NS,
						     attached_process->next_poll_ns - now_ns));
		} else {
			HASH_DEL(processes, attached_process);
			attached_process_free(attached_process);
		}
	}
	return pause_ns;
}

static void follow(int control, struct pid_scan *pid_scan)
{
	int64_t round_ns = MAX(SHORTEST_ROUND_NS, MIN(plan->period_ns, LONGEST_ROUND_NS));
	int64_t pause_ns = plan->has_preload ? WATCHING_ROUND_NS : round_ns;
	for (unsigned round = 0; processes && !is_asked_to_end; round++) {
		/* A random length keeps the rounds from falling into step with the program. */
		wait_until(clock_ns(CLOCK_MONOTONIC) + pause_ns / 2 + random() % pause_ns, control);
		pause_ns = run_round(round_ns, pid_scan);
		if (round % ROUNDS_PER_CHECK == 0 && !procfs_live_thread((int)tree->collector))
			break;
	}
	HASH_FREE_ALL(processes, attached_process_free);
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
	      "remote-sampler"); /* Whoever kills every `sleepy` must leave it to clean up. */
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

__attribute__((noreturn)) static void remote_sampler(int control)
{
	stand_apart(control);
	control = CONTROL_FD;
	struct pid_scan pid_scan;
	pid_scan_open(&pid_scan);
	struct error outcome = { "" };
	bool has_begun = (plan->command ? begin_with_command : begin_with_processes)(&outcome);
	send(control, &outcome, sizeof outcome, MSG_NOSIGNAL);
	if (has_begun)
		follow(plan->command ? -1 : control, plan->skips_children ? NULL : &pid_scan);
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
		remote_sampler(theirs);
	if (recv(ours, err, sizeof *err, 0) != sizeof *err)
		return error_set(err, "the process that was to sample it died");
	if (err->message[0])
		return false;
	*control = take_fd(&ours);
	return true;
}
