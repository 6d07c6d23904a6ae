#include "daemon/collector/waits/descriptors.h"

#include "common/cleanup.h"
#include "common/text.h"
#include "daemon/collector/waits/descriptor_sets.h"
#include "daemon/collector/waits/holders.h"
#include "daemon/collector/waits/sockets.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum { SETS_KEPT = 256 };
/* What was found of a set holds for a part of the time for which it has stayed the same. */
enum { TRUST_DIVISOR = 2 };
#define SHORTEST_TRUST_NS (10 * MILLISECOND_NS)
#define LONGEST_TRUST_NS (2 * SECOND_NS)
#define LARGE_SET_TRUST_NS (30 * SECOND_NS)

enum use { USE_NONE, USE_READ, USE_WRITE, USE_LOCK, USE_POLL, USE_SELECT, USE_EPOLL };

struct finding {
	enum wait_kind kind; /* WAIT_NONE if nothing is known. */
	bool is_for_work, takes_signals;
	uint32_t waker;
	char text[PATH_MAX];
};

static enum use use_of(const struct waiting_call *call)
{
	static const enum use uses[] = {
		[SYS_read] = USE_READ,
		[SYS_readv] = USE_READ,
		[SYS_pread64] = USE_READ,
		[SYS_preadv] = USE_READ,
		[SYS_preadv2] = USE_READ,
		[SYS_recvfrom] = USE_READ,
		[SYS_recvmsg] = USE_READ,
		[SYS_recvmmsg] = USE_READ,
		[SYS_accept] = USE_READ,
		[SYS_accept4] = USE_READ,
		[SYS_getdents64] = USE_READ,
		[SYS_copy_file_range] = USE_READ,
		[SYS_write] = USE_WRITE,
		[SYS_writev] = USE_WRITE,
		[SYS_pwrite64] = USE_WRITE,
		[SYS_pwritev] = USE_WRITE,
		[SYS_pwritev2] = USE_WRITE,
		[SYS_sendto] = USE_WRITE,
		[SYS_sendmsg] = USE_WRITE,
		[SYS_sendmmsg] = USE_WRITE,
		[SYS_sendfile] = USE_WRITE,
		[SYS_connect] = USE_WRITE,
		[SYS_fsync] = USE_WRITE,
		[SYS_fdatasync] = USE_WRITE,
		[SYS_sync_file_range] = USE_WRITE,
		[SYS_fallocate] = USE_WRITE,
		[SYS_ftruncate] = USE_WRITE,
		[SYS_flock] = USE_LOCK,
		[SYS_poll] = USE_POLL,
		[SYS_ppoll] = USE_POLL,
		[SYS_select] = USE_SELECT,
		[SYS_pselect6] = USE_SELECT,
		[SYS_epoll_wait] = USE_EPOLL,
		[SYS_epoll_pwait] = USE_EPOLL,
#ifdef SYS_epoll_pwait2
		[SYS_epoll_pwait2] = USE_EPOLL,
#endif
	};
	if (call->number == SYS_fcntl)
		return call->arguments[1] == F_SETLKW || call->arguments[1] == F_OFD_SETLKW
			       ? USE_LOCK
			       : USE_NONE;
	return (size_t)call->number < COUNT_OF(uses) ? uses[call->number] : USE_NONE;
}

static void find_socket(const struct thread *thread, const char *path, enum use use,
			struct finding *finding, int64_t now_ns)
{
	struct socket_facts facts =
		sockets_find(path, strtoull(finding->text + strlen("socket:["), NULL, 10), now_ns);
	holders_note_user(thread, finding->text, HOLDS_SOCKET);
	finding->kind = facts.is_listening ? WAIT_CONNECTION : WAIT_SOCKET;
	finding->is_for_work = facts.serves && use == USE_READ;
	snprintf(finding->text, sizeof finding->text, "socket:[%" PRIu64 "]", facts.peer);
	finding->waker = facts.peer ? holders_find(thread, finding->text, HOLDS_SOCKET, now_ns) : 0;
	memcpy(finding->text, facts.text, sizeof facts.text);
}

static void find_pipe(const struct thread *thread, enum use use, struct finding *finding,
		      int64_t now_ns)
{
	bool reads = use == USE_READ;
	holders_note_user(thread, finding->text, reads ? HOLDS_READING_END : HOLDS_WRITING_END);
	finding->kind = WAIT_PIPE;
	finding->waker = holders_find(thread, finding->text,
				      reads ? HOLDS_WRITING_END : HOLDS_READING_END, now_ns);
	if (*finding->text != '/') /* Its number would never come again. */
		*finding->text = '\0';
}

/* The file may be on a server that hangs, which must not be asked. */
static bool is_fifo(const char *path)
{
	struct statx file;
	return statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE, &file) == 0 &&
	       S_ISFIFO(file.stx_mode);
}

static void find_one(const struct thread *thread, int fd, enum use use, struct finding *finding,
		     int64_t now_ns)
{
	char path[DESCRIPTOR_PATH_SIZE], *link = finding->text;
	descriptor_path(path, thread->process, "fd", fd);
	ssize_t length = readlink(path, link, sizeof finding->text - 1);
	link[MAX(length, 0)] = '\0';
	finding->waker = 0;
	finding->is_for_work = false;
	finding->takes_signals = strcmp(link, "anon_inode:[signalfd]") == 0;
	if (length <= 0) {
		finding->kind = WAIT_NONE;
	} else if (use == USE_LOCK) {
		finding->kind = WAIT_FILE_LOCK;
		finding->waker = holders_find(thread, link, HOLDS_LOCK, now_ns);
	} else if (text_starts_with(link, "socket:[")) {
		find_socket(thread, path, use, finding, now_ns);
	} else if (text_starts_with(link, "/dev/pts/") || text_starts_with(link, "/dev/tty")) {
		finding->kind = WAIT_TERMINAL;
	} else if (text_starts_with(link, "pipe:[") || (*link == '/' && is_fifo(path))) {
		find_pipe(thread, use, finding, now_ns);
	} else {
		finding->kind = *link == '/'				    ? WAIT_FILE
				: finding->takes_signals		    ? WAIT_SIGNAL
				: strcmp(link, "anon_inode:[timerfd]") == 0 ? WAIT_TIMER
									    : WAIT_EVENTS;
		link[*link == '/' ? length : 0] = '\0';
	}
}

/* A pipe beside a socket or a signal is only there to wake the loop, or to tell of a death. */
static int weight_in_set(enum wait_kind kind)
{
	return kind == WAIT_SOCKET || kind == WAIT_CONNECTION ? 3
	       : kind == WAIT_SIGNAL			      ? 2
	       : kind == WAIT_EVENTS || kind == WAIT_TIMER    ? 0
							      : 1;
}

static void find_set(const struct thread *thread, const struct descriptor_set *set,
		     struct finding *finding, int64_t now_ns)
{
	*finding = (struct finding){ .kind = set->count ? WAIT_EVENTS : WAIT_TIMER,
				     .is_for_work = set->count > MOST_IN_SET };
	int heaviest = -1;
	bool takes_signals = false;
	for (uint32_t i = 0; set->count <= MOST_IN_SET && i < set->count; i++) {
		struct finding one;
		find_one(thread, set->members[i].fd,
			 set->members[i].is_for_writing ? USE_WRITE : USE_READ, &one, now_ns);
		takes_signals |= one.takes_signals;
		if (!one.kind || weight_in_set(one.kind) < heaviest)
			continue;
		if (weight_in_set(one.kind) > heaviest) {
			heaviest = weight_in_set(one.kind);
			*finding = one;
			continue;
		}
		finding->is_for_work |= one.is_for_work;
		finding->waker = finding->waker == one.waker ? one.waker : 0;
		if (finding->kind != one.kind || strcmp(finding->text, one.text) != 0) {
			finding->kind = WAIT_EVENTS;
			*finding->text = '\0';
		}
	}
	finding->takes_signals = takes_signals;
}

/* What is kept of a finding. */
struct verdict {
	struct wait_object *object;
	uint32_t waker;
	bool takes_signals;
};

static struct verdict verdict_of(const struct finding *finding)
{
	return (struct verdict){ finding->kind ? wait_object_of(finding->kind, finding->is_for_work,
								finding->text, NULL)
					       : NULL,
				 finding->waker, finding->takes_signals };
}

/* An event loop waits for the same set again and again. Returns a reference. */
static struct verdict judge_set(const struct thread *thread, const struct waiting_call *call,
				enum use use, int64_t now_ns)
{
	static struct known_set {
		uint64_t key;
		int64_t same_since_ns, due_ns;
		struct verdict verdict;
	} known[SETS_KEPT];
	const struct process *process = thread->process;
	if (!thread->polled.set)
		return (struct verdict){ 0 };
	struct descriptor_set set = *thread->polled.set;
	uint64_t key = hash_bytes((uint64_t)process->origin->pid << 8 | use, &set, sizeof set);
	struct known_set *entry = &known[key % SETS_KEPT];
	if (entry->key != key || now_ns >= entry->due_ns) {
		if (use == USE_EPOLL && !set_read_epoll(process, (int)call->arguments[0], &set))
			return (struct verdict){ 0 };
		struct finding finding;
		find_set(thread, &set, &finding, now_ns);
		struct verdict verdict = verdict_of(&finding);
		if (entry->key != key || verdict.object != entry->verdict.object ||
		    verdict.waker != entry->verdict.waker)
			entry->same_since_ns = now_ns;
		int64_t trust_ns =
			MIN((now_ns - entry->same_since_ns) / TRUST_DIVISOR, LONGEST_TRUST_NS);
		wait_object_release(entry->verdict.object);
		*entry = (struct known_set){ key, entry->same_since_ns,
					     now_ns + (set.count > MOST_IN_SET ? LARGE_SET_TRUST_NS
						       : set.count == 1 && use != USE_EPOLL
							       ? 0
							       : MAX(trust_ns, SHORTEST_TRUST_NS)),
					     verdict };
	}
	wait_object_hold(entry->verdict.object);
	return entry->verdict;
}

void descriptors_notice(struct thread *thread, const struct waiting_call *call)
{
	enum use use = use_of(call);
	if (use < USE_POLL)
		return;
	struct descriptor_set *set = thread->polled.set ?: xcalloc(1, sizeof *set);
	*set = (struct descriptor_set){ .members[0].fd = (int)call->arguments[0] };
	if ((use == USE_POLL && !set_read_poll(thread->process, call, set)) ||
	    (use == USE_SELECT && !set_read_select(thread->process, call, set)))
		free(TAKE(set));
	thread->polled.set = set;
}

void descriptors_describe(const struct thread *thread, const struct waiting_call *call,
			  struct wait *wait, int64_t now_ns)
{
	enum use use = use_of(call);
	struct verdict verdict;
	if (use == USE_NONE)
		return;
	if (use >= USE_POLL) {
		verdict = judge_set(thread, call, use, now_ns);
	} else {
		struct finding finding;
		find_one(thread, (int)call->arguments[0], use, &finding, now_ns);
		verdict = verdict_of(&finding);
	}
	/* One wait keeps one object, or it would seem to be several. */
	if (wait->tags.awaited)
		wait_object_release(verdict.object);
	else
		wait->tags.awaited = verdict.object;
	wait->waker = verdict.waker ?: wait->waker;
	if (verdict.takes_signals)
		wait->mark = (struct mark){ mark_of_signal(thread->process->own_pid), true };
}
