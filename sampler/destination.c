#include "sampler/destination.h"

#include "common/protocol/paths.h"
#include "common/protocol/process_tree.h"
#include "sampler/instrument/calls.h"
#include "sampler/launch.h"
#include "sampler/modules/modules.h"
#include "sampler/sys/environment.h"
#include "sampler/sys/message.h"
#include "sampler/sys/process_state.h"
#include "sampler/sys/settings.h"
#include "sampler/thread/thread.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static struct tree tree;
static bool has_launched; /* This image, not one before an exec. */
static bool is_private, is_default;

bool destination_is_private(void)
{
	return is_private;
}

bool destination_is_root(void)
{
	return tree.root == (uint32_t)process.pid;
}

bool destination_is_default(void)
{
	return is_default && destination_is_root();
}

void destination_escape(const char *path, char pattern[PATH_MAX])
{
	char *to = pattern;
	for (; *path && to + 2 < pattern + PATH_MAX; *to++ = *path++)
		if (*path == '%')
			*to++ = '%';
	*to = '\0';
}

static void aim(struct connection_target target)
{
	target.before_hello = calls_share;
	target.after_hello = modules_announce;
	connection_aim(&target);
}

static bool aim_at_path(const char *folder, const char *name)
{
	struct connection_target target = { .address.sun_family = AF_UNIX,
					    .address_size = sizeof target.address };
	size_t room = sizeof target.address.sun_path;
	if ((size_t)snprintf(target.address.sun_path, room, "%s%s%s", folder, *folder ? "/" : "",
			     name) >= room)
		return false;
	aim(target);
	return true;
}

/* Fails only where trying again later cannot help. */
static bool connect_or_keep_trying(const char *collector, struct error *err)
{
	switch (connection_open()) {
	case CONNECTION_FORBIDDEN:
		return error_set(err, "the system forbids connecting to %s", collector);
	case CONNECTION_STRANGER:
		return error_set(err, "%s belongs to another user", collector);
	case CONNECTION_TURNED_AWAY:
		return error_set(err, "%s belongs to another user, or has refused this process",
				 collector);
	case CONNECTION_NO_MEMORY:
		return error_set(
			err,
			settings.transport == TRANSPORT_RING
				? "SLEEPY_TRANSPORT=ring needs a memfd, which the system refuses"
				: "there is no memory for the samples");
	default:
		return true;
	}
}

static void aim_at_tree(int listener)
{
	struct connection_target target = { .token = tree.token,
					    .tracer = tree.collector,
					    .listener = listener };
	target.address_size = tree_address(&tree, &target.address);
	aim(target);
}

static void tell_descendants(void)
{
	static char assignment[TREE_TEXT_SIZE];
	tree_format(&tree, assignment);
	environment_put(assignment);
}

static bool join_parents_tree(uint64_t destination)
{
	int parent = (int)kernel_call(getppid);
	tree = (struct tree){ .name = tree_usual_name(parent, destination),
			      .destination = destination };
	aim_at_tree(parent);
	if (parent <= 0 || connection_open() != CONNECTION_OPEN)
		return false;
	tell_descendants();
	is_private = true;
	return true;
}

static bool join_tree(struct error *err)
{
	aim_at_tree(0);
	is_private = true;
	if (destination_is_root())
		message_remember_terminal();
	return connect_or_keep_trying("the private collector", err);
}

static bool start_tree(const char *output, uint64_t destination, struct error *err)
{
	struct output file;
	if (!output_open(output ? output : DEFAULT_OUTPUT, settings.strings, process.pid, &file,
			 err))
		return error_prefix(err, "%s",
				    settings.gperftools_path	      ? "CPUPROFILE"
				    : settings.gperftools_heap_prefix ? "HEAPPROFILE"
				    : output			      ? "SLEEPY_OUTPUT"
								      : "SLEEPY_OUTPUT is not set");
	tree = (struct tree){ .destination = destination, .root = process.pid };
	has_launched = launch_collector(&tree, &file, err);
	if (file.stream >= 0)
		kernel_call(close, file.stream);
	if (!has_launched)
		return false;
	tell_descendants();
	return join_tree(err);
}

static bool use_socket(const char *path, struct error *err)
{
	char folder[PATH_MAX] = "";
	if ((path[0] != '/' && !getcwd(folder, sizeof folder)) || !aim_at_path(folder, path))
		return error_set(err, "SLEEPY_SOCKET=%s is too long for a socket's absolute path",
				 path);
	return !settings.chosen || connect_or_keep_trying(path, err);
}

static bool is_listening(const char *folder, const char *name)
{
	if (!aim_at_path(folder, name))
		return false;
	enum connection_outcome outcome = connection_open();
	return outcome == CONNECTION_OPEN || outcome == CONNECTION_BUSY;
}

bool destination_open(struct error *err)
{
	const char *output = environment_get("SLEEPY_OUTPUT"),
		   *socket_path = environment_get("SLEEPY_SOCKET");
	const char *inherited = environment_get(TREE_VARIABLE),
		   *runtime = environment_get("XDG_RUNTIME_DIR");
	char pattern[PATH_MAX];
	if (settings.gperftools_path) {
		destination_escape(settings.gperftools_path, pattern);
		output = pattern;
	}
	if (settings.gperftools_heap_prefix) {
		char path[PATH_MAX];
		snprintf(path, sizeof path, "%s.0001.heap", settings.gperftools_heap_prefix);
		destination_escape(path, pattern);
		output = pattern;
	}
	is_default = !output;
	uint64_t destination = tree_destination(output, socket_path);
	if (inherited && tree_parse(inherited, &tree) && tree.destination == destination)
		return join_tree(err);
	tree.root = 0;
	if ((output || !socket_path) && join_parents_tree(destination))
		return true;
	if (output)
		return start_tree(output, destination, err);
	if (socket_path)
		return use_socket(socket_path, err);
	if ((runtime && runtime[0] == '/' && is_listening(runtime, USER_SOCKET_NAME)) ||
	    is_listening("", SYSTEM_SOCKET))
		return true;
	return start_tree(NULL, destination, err);
}

static void report_silence(const struct connection *connection)
{
	if (has_launched && (!connection || connection->ring.control->heartbeat == 0))
		message_print_at_exit(
			false, "no profile: ",
			"the collector never answered; see whether `sleepyd --version` runs");
	else
		message_print_at_exit(true, "",
				      "the collector does not answer; there may be no profile");
}

void destination_close(void)
{
	static atomic_bool closed;
	bool is_root = destination_is_root();
	struct connection *connection = connection_for_final_records(is_root);
	if (!connection && is_root)
		report_silence(NULL);
	if (!connection || connection->ring.control->notice_kind == WIRE_NOTICE_STOP ||
	    atomic_exchange(&closed, true))
		return;
	thread_report(connection, WIRE_EXIT, is_root ? WIRE_EXIT_WAITING : 0);
	if (!is_root)
		return;
	const char *text = connection->ring.control->notice_text;
	switch (connection_await_outcome(connection)) {
	case WIRE_NOTICE_WRITTEN:
		message_print_at_exit(true, "wrote ", text);
		break;
	case WIRE_NOTICE_FAILED:
		message_print_at_exit(false, "no profile: ", text);
		break;
	case WIRE_NOTICE_RESCUED:
		message_print_at_exit(false, "", text);
		break;
	case WIRE_NOTICE_WORKING:
		message_print_at_exit(true, "", "the collector is still writing the profile");
		break;
	default:
		report_silence(connection);
	}
}
