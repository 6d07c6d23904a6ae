#include "daemon/service/supervisor/systemd.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/memory.h"
#include "common/os/event_loop.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

enum { FIRST_PASSED_FD = 3 };

static struct sockaddr_un manager = { .sun_family = AF_UNIX };
static socklen_t manager_size;
static int64_t watchdog_ns;
static struct timer watchdog;

static long long take_number(const char *name)
{
	const char *value = getenv(name);
	long long number = value ? strtoll(value, NULL, 10) : 0;
	unsetenv(name);
	return number;
}

static void find_manager(void)
{
	const char *path = getenv("NOTIFY_SOCKET");
	if (path && *path && strlen(path) < sizeof manager.sun_path) {
		memcpy(manager.sun_path, path, strlen(path));
		manager_size = offsetof(struct sockaddr_un, sun_path) + strlen(path);
		if (*path == '@')
			manager.sun_path[0] = '\0';
	}
	unsetenv("NOTIFY_SOCKET");
	long long watched = take_number("WATCHDOG_PID"),
		  microseconds = take_number("WATCHDOG_USEC");
	if (!watched || watched == getpid())
		watchdog_ns = MAX(0, MIN(microseconds, INT32_MAX)) * MICROSECOND_NS;
}

static int socket_option(int fd, int name)
{
	int value = -1;
	socklen_t size = sizeof value;
	getsockopt(fd, SOL_SOCKET, name, &value, &size);
	return value;
}

bool systemd_open(int *listener, struct error *err)
{
	find_manager();
	long long pid = take_number("LISTEN_PID"), count = take_number("LISTEN_FDS");
	unsetenv("LISTEN_FDNAMES");
	*listener = -1;
	if (pid != getpid() || count == 0)
		return true;
	if (count != 1)
		return error_set(err,
				 "the service manager passed %lld sockets, and sleepyd takes one",
				 count);
	if (socket_option(FIRST_PASSED_FD, SO_DOMAIN) != AF_UNIX ||
	    socket_option(FIRST_PASSED_FD, SO_TYPE) != SOCK_SEQPACKET ||
	    socket_option(FIRST_PASSED_FD, SO_ACCEPTCONN) != 1)
		return error_set(
			err, "the socket that the service manager passed must be a listening unix "
			     "SOCK_SEQPACKET one (ListenSequentialPacket=, or --seqpacket)");
	*listener = FIRST_PASSED_FD;
	return true;
}

static void say(const char *text)
{
	if (!manager_size)
		return;
	AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	sendto(fd, text, strlen(text), MSG_DONTWAIT | MSG_NOSIGNAL, (struct sockaddr *)&manager,
	       manager_size);
}

static void feed_watchdog(void *unused)
{
	(void)unused;
	say("WATCHDOG=1");
	loop_set_timer(&watchdog, clock_ns(CLOCK_MONOTONIC) + watchdog_ns / 3, feed_watchdog, NULL);
}

void systemd_say_ready(void)
{
	say("READY=1");
	if (watchdog_ns)
		feed_watchdog(NULL);
}

void systemd_say_reloading(void)
{
	AUTO_FREE char *text = xasprintf("RELOADING=1\nMONOTONIC_USEC=%lld",
					 (long long)(clock_ns(CLOCK_MONOTONIC) / MICROSECOND_NS));
	say(text);
}

void systemd_say_stopping(void)
{
	say("STOPPING=1");
}
