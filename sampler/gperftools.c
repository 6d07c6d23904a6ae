/* Sampling goes on throughout. ProfilerStart() and its kin only ask the private collector to write
 * a span of it to a file of its own. */
#include "sampler/gperftools.h"

#include "common/numbers.h"
#include "common/protocol/output.h"
#include "sampler/destination.h"
#include "sampler/modules/modules.h"
#include "sampler/sys/environment.h"
#include "sampler/sys/libc.h"
#include "sampler/sys/message.h"
#include "sampler/sys/process_state.h"
#include "sampler/sys/settings.h"
#include "sampler/sys/try_lock.h"
#include "sampler/tick/labels_and_pause.h"

#include <errno.h>
#include <string.h>

#define VARIABLE_PREFIX "CPUPROFILE"
#define HIDDEN_PREFIX "cPUPROFILE"

static atomic_bool busy;
static pid_t running_in;  /* 0 while idle. A forked child is idle too. */
static bool is_whole_run; /* As CPUPROFILE asks; the collector has yet to hear of it. */
static bool has_hidden_variables;
static struct profiler_state state;
static uint32_t ticks_before;
static struct output base; /* As CPUPROFILE names it. A stream is written once, at the exit. */
static union {
	struct wire_span span;
	char bytes[sizeof(struct wire_span) + PATH_MAX + WIRE_ALIGNMENT];
} request;

static bool is_running(void)
{
	return running_in == process.pid;
}

/* The path is the request's. Says why if the collector refuses. */
static bool ask(enum wire_span_action action, unsigned flags)
{
	struct connection *connection = connection_for_final_records(true);
	if (destination_is_default() || (settings.gperftools_path && destination_is_root()))
		flags |= WIRE_SPAN_REPLACES_FILE;
	request.span.action = action;
	request.span.header = (struct wire_header){
		.size = align_up(sizeof request.span + strlen(request.span.path) + 1,
				 WIRE_ALIGNMENT),
		.type = WIRE_SPAN,
		.flags = flags
	};
	if (!connection || connection->ring.control->notice_kind == WIRE_NOTICE_STOP)
		return false;
	connection->ring.control->notice_kind = WIRE_NOTICE_NONE;
	if (!connection_send(connection, &request.span.header))
		return false;
	if (action == WIRE_SPAN_NOTHING)
		return true;
	enum wire_notice_kind outcome = connection_await_outcome(connection);
	if (outcome == WIRE_NOTICE_FAILED)
		message_print_at_exit(false, "no profile: ", connection->ring.control->notice_text);
	if (outcome == WIRE_NOTICE_RESCUED)
		message_print_at_exit(false, "", connection->ring.control->notice_text);
	connection->ring.control->notice_kind = WIRE_NOTICE_NONE;
	return outcome != WIRE_NOTICE_FAILED;
}

static void note_start(const char *name)
{
	running_in = process.pid;
	state = (struct profiler_state){ .enabled = 1, .start_time = time(NULL) };
	memcpy(state.profile_name, name, MIN(strlen(name), sizeof state.profile_name - 1));
	ticks_before = ticks_kept();
}

static bool start_span(const char *name, const struct profiler_options *options)
{
	bool has_filter = options && options->filter_in_thread;
	if (!ask(WIRE_SPAN_START, has_filter		     ? WIRE_SPAN_CPU_ONLY
				  : settings.gperftools_wall ? WIRE_SPAN_WALL
							     : 0))
		return false;
	if (has_filter)
		thread_filter_set(options->filter_in_thread, options->argument);
	is_whole_run = false;
	note_start(name);
	return true;
}

static void write_span(enum wire_span_action action)
{
	if (!is_running())
		return;
	if (is_whole_run && destination_is_root() && !base.is_stream &&
	    ask(WIRE_SPAN_START, WIRE_SPAN_WHOLE_RUN | (settings.wall ? WIRE_SPAN_WALL : 0)))
		is_whole_run = false;
	if (!is_whole_run)
		ask(action, 0);
	if (action == WIRE_SPAN_STOP) {
		running_in = 0;
		thread_filter_set(NULL, NULL);
	}
}

static int enter(void)
{
	while (!try_lock(&busy))
		kernel_call(sched_yield);
	return errno;
}

static void leave(int saved_errno)
{
	errno = saved_errno;
	unlock(&busy);
}

static bool resolve_path(const char *name, struct output *output, struct error *err)
{
	char pattern[PATH_MAX];
	destination_escape(name, pattern);
	return output_open(pattern, "", 0, output, err);
}

static bool start_file(const char *name, const struct profiler_options *options)
{
	static struct output output;
	struct error err;
	if (!resolve_path(name, &output, &err)) {
		message_print("no profile: %s", err.message);
		return false;
	}
	if (output.stream >= 0) /* The collector opens it from here, while we wait. */
		snprintf(output.path, PATH_MAX, "/proc/self/fd/%d", output.stream);
	memcpy(request.span.path, output.path, strlen(output.path) + 1);
	bool has_started = start_span(name, options);
	if (output.stream >= 0)
		kernel_call(close, output.stream);
	return has_started;
}

bool gperftools_start(const char *path, const struct profiler_options *options)
{
	int saved_errno = enter();
	bool started = !is_running() && path && *path && start_file(path, options);
	leave(saved_errno);
	return started;
}

void gperftools_write(enum wire_span_action action)
{
	int saved_errno = enter();
	write_span(action);
	while (thread_filter_lingers()) /* The caller may free its argument next. */
		kernel_call(sched_yield);
	leave(saved_errno);
}

void gperftools_get_state(struct profiler_state *out)
{
	if (!is_running())
		return;
	*out = state;
	out->samples_gathered = (int)(ticks_kept() - ticks_before);
}

static void toggle(int signo)
{
	static unsigned count;
	(void)signo;
	if (!in_own_process() || !try_lock(&busy))
		return;
	int saved_errno = errno;
	if (is_running()) {
		write_span(WIRE_SPAN_STOP);
	} else {
		char *path = request.span.path;
		if (destination_is_root())
			snprintf(path, PATH_MAX, "%.4000s.%u", base.path, count++);
		else
			snprintf(path, PATH_MAX, "%.4000s_%d.%u", base.path, process.pid, count++);
		start_span(path, NULL);
	}
	leave(saved_errno);
}

static void await_signal(const char *number)
{
	char *end;
	long signo = strtol(number, &end, 10);
	struct sigaction action = { .sa_handler = toggle, .sa_flags = SA_RESTART };
	if (*end || signo < 1 || signo >= NSIG || sigaction((int)signo, &action, NULL) != 0)
		message_print("CPUPROFILESIGNAL=%s is no signal that can be caught", number);
	if (destination_is_root())
		ask(WIRE_SPAN_NOTHING, 0);
}

static void respell_variables(const char *from, const char *to)
{
	for (char **entry = environ; entry && *entry; entry++)
		if (strncmp(*entry, from, strlen(from)) == 0)
			**entry = *to;
}

static int is_real_library(struct dl_phdr_info *object, size_t size, void *unused)
{
	(void)size, (void)unused;
	return strstr(object->dlpi_name, "profiler.so") != NULL;
}

void gperftools_after_fork(void)
{
	unlock(&busy);
	thread_filter_set(NULL, NULL);
}

void gperftools_begin(void)
{
	const char *name = settings.gperftools_path, *signo = environment_get("CPUPROFILESIGNAL");
	if (!name)
		return;
	/* A descendant may be in any folder. It needs the path only if the signal comes. */
	struct error err;
	if (process.sampling && (resolve_path(name, &base, &err) || *base.path == '/')) {
		if (base.is_stream)
			kernel_call(close, base.stream);
		memcpy(request.span.path, base.path, strlen(base.path) + 1);
		is_whole_run = !signo;
		if (signo)
			await_signal(signo);
		else
			note_start(name);
	}
	has_hidden_variables = dl_iterate_phdr(is_real_library, NULL);
	if (has_hidden_variables)
		respell_variables(VARIABLE_PREFIX, HIDDEN_PREFIX);
}

void gperftools_reveal_variables(void)
{
	if (settings.gperftools_path && has_hidden_variables)
		respell_variables(HIDDEN_PREFIX, VARIABLE_PREFIX);
}
