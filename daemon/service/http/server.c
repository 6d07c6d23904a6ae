#include "daemon/service/http/server.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/optional_library.h"
#include "common/os/acceptor.h"
#include "common/os/faults.h"
#include "common/text.h"
#include "daemon/service/http/peer.h"

#include <errno.h>
#include <fcntl.h>
#include <microhttpd.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <utlist.h>

#define FUNCTIONS(X)                            \
	X(MHD_start_daemon)                     \
	X(MHD_stop_daemon)                      \
	X(MHD_get_daemon_info)                  \
	X(MHD_run)                              \
	X(MHD_get_timeout)                      \
	X(MHD_add_connection)                   \
	X(MHD_get_connection_info)              \
	X(MHD_suspend_connection)               \
	X(MHD_resume_connection)                \
	X(MHD_lookup_connection_value)          \
	X(MHD_basic_auth_get_username_password) \
	X(MHD_create_response_from_buffer)      \
	X(MHD_create_response_from_fd64)        \
	X(MHD_add_response_header)              \
	X(MHD_queue_response)                   \
	X(MHD_destroy_response)

static struct {
	FUNCTIONS(LIBRARY_POINTER)
} lib;

enum { MAX_CONNECTIONS = 128, IDLE_SECONDS = 30 };
/* A scraper may repeat a parameter for each of its targets. Only what is used is touched. */
enum { MAX_PARAMETERS = 16000, CONNECTION_MEMORY = 2 << 20 };

struct request {
	struct MHD_Connection *connection;
	int socket;
	enum { AWAITED, HANDLED, SUSPENDED, DROPPED } state;
	struct MHD_Response *response; /* Until it is queued. */
	enum http_status status;
	struct watch hang_up; /* The library does not watch a suspended connection. */
	void (*release)(void *context);
	void *context;
	struct request *prev, *next;
};

static struct {
	struct MHD_Daemon *daemon;
	request_handler *handler;
	struct watch events;
	struct acceptor acceptor;
	struct timer next_run;
	struct request *requests; /* The oldest first. */
} server;

static void run(void *unused);

static void run_in(int64_t delay_ns)
{
	loop_set_timer(&server.next_run, clock_ns(CLOCK_MONOTONIC) + delay_ns, run, NULL);
}

static void run(void *unused)
{
	(void)unused;
	lib.MHD_run(server.daemon);
	MHD_UNSIGNED_LONG_LONG delay_ms;
	if (lib.MHD_get_timeout(server.daemon, &delay_ms) == MHD_YES)
		run_in((int64_t)delay_ms * MILLISECOND_NS);
}

/* Without a response, the connection is then closed. */
static void finish(struct request *request, enum http_status status, struct MHD_Response *response)
{
	request->status = status;
	request->response = response;
	if (request->state != SUSPENDED)
		return;
	request->state = HANDLED;
	loop_remove(&request->hang_up);
	request->release(request->context);
	lib.MHD_resume_connection(request->connection);
	run_in(0);
}

static void add_header(struct MHD_Response *response, const char *name, const char *value)
{
	if (response)
		lib.MHD_add_response_header(response, name, value);
}

static void reply(struct request *request, enum http_status status, const char *type,
		  struct MHD_Response *response)
{
	add_header(response, "Content-Type", type);
	add_header(response, "Connection", "close");
	add_header(response, "Cache-Control", "no-store");
	add_header(response, "X-Content-Type-Options", "nosniff");
	add_header(response, "X-Frame-Options", "DENY");
	if (status != HTTP_OK)
		add_header(response, "X-Go-Pprof", "1");
	if (status == HTTP_UNAUTHORIZED)
		add_header(response, "WWW-Authenticate", "Basic realm=\"sleepyd\"");
	if (status == HTTP_METHOD_NOT_ALLOWED)
		add_header(response, "Allow", "GET, HEAD");
	finish(request, status, response);
}

static struct MHD_Response *text_response(const char *text)
{
	return lib.MHD_create_response_from_buffer(strlen(text), (void *)text,
						   MHD_RESPMEM_MUST_COPY);
}

void request_reply_line(struct request *request, enum http_status status, const char *format, ...)
{
	struct error line;
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(line.message, sizeof line.message, format, arguments);
	va_end(arguments);
	AUTO_FREE char *shown = text_for_terminal(line.message);
	AUTO_FREE char *text = xasprintf("%s\n", shown);
	reply(request, status, "text/plain; charset=utf-8", text_response(text));
}

void request_reply_text(struct request *request, const char *type, const char *text)
{
	reply(request, HTTP_OK, type, text_response(text));
}

void request_reply_file(struct request *request, const char *type, const char *download, int file)
{
	AUTO_CLOSE int copy = fcntl(file, F_DUPFD_CLOEXEC, 0);
	struct stat status;
	struct MHD_Response *response = NULL;
	if (copy < 0 || fstat(copy, &status) != 0 ||
	    !(response = lib.MHD_create_response_from_fd64(status.st_size, copy))) {
		request_reply_line(request, HTTP_FAILED, "cannot reply: %s", strerror(errno));
		return;
	}
	take_fd(&copy);
	if (download) {
		AUTO_FREE char *disposition = xasprintf("attachment; filename=\"%s\"", download);
		add_header(response, "Content-Disposition", disposition);
	}
	reply(request, HTTP_OK, type, response);
}

static void check_for_hang_up(void *context)
{
	struct request *request = context;
	char ignored[1024]; /* No second request is answered. */
	ssize_t size = recv(request->socket, ignored, sizeof ignored, MSG_DONTWAIT);
	if (size == 0 || (size < 0 && errno != EAGAIN))
		finish(request, HTTP_FAILED, NULL);
}

void request_defer(struct request *request, void (*release)(void *context), void *context)
{
	request->state = SUSPENDED;
	request->release = release;
	request->context = context;
	lib.MHD_suspend_connection(request->connection);
	int copy = fcntl(request->socket, F_DUPFD_CLOEXEC, 0);
	if (copy >= 0)
		loop_add(&request->hang_up, copy, check_for_hang_up, request);
}

const char *request_argument(struct request *request, const char *name)
{
	const char *value =
		lib.MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
	return value && *value ? value : NULL;
}

const char *request_header(struct request *request, const char *name)
{
	return lib.MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

uid_t request_user(const struct request *request)
{
	return web_peer_user(request->socket);
}

char *request_token(struct request *request)
{
	const char *header = request_header(request, "Authorization");
	size_t length = strlen("Bearer ");
	if (header && strncasecmp(header, "Bearer ", length) == 0)
		return xstrdup(header + length + strspn(header + length, " "));
	char *password = NULL;
	free(lib.MHD_basic_auth_get_username_password(request->connection, &password));
	return password ?: xstrdup("");
}

static struct request *request_of(struct MHD_Connection *connection)
{
	return lib.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
		->socket_context;
}

/* The library calls this when the headers have come, and again after a suspension. */
static enum MHD_Result on_request(void *unused, struct MHD_Connection *connection, const char *path,
				  const char *method, const char *version, const char *body,
				  size_t *body_size, void **state)
{
	(void)unused, (void)version, (void)body, (void)body_size, (void)state;
	struct request *request = request_of(connection);
	if (request->state == AWAITED) {
		request->state = HANDLED;
		server.handler(request, method, path);
	}
	if (request->state == SUSPENDED)
		return MHD_YES;
	if (!request->response)
		return MHD_NO;
	enum MHD_Result result =
		lib.MHD_queue_response(connection, request->status, request->response);
	lib.MHD_destroy_response(TAKE(request->response));
	return result;
}

/* Before 1.0 the library never answers a request whose parameters overflow its memory. */
static void *on_url(void *unused, const char *url, struct MHD_Connection *connection)
{
	(void)unused;
	static const char refusal[] = "HTTP/1.1 414 URI Too Long\r\nConnection: close\r\n\r\n"
				      "the URL has more than 16000 parameters\n";
	size_t count = 1;
	for (; url && *url; url++)
		count += *url == '&';
	if (count > MAX_PARAMETERS) {
		struct request *request = request_of(connection);
		send(request->socket, refusal, strlen(refusal), MSG_DONTWAIT | MSG_NOSIGNAL);
		shutdown(request->socket, SHUT_RDWR);
		request->state = DROPPED;
	}
	return NULL;
}

static void on_connection(void *unused, struct MHD_Connection *connection, void **context,
			  enum MHD_ConnectionNotificationCode event)
{
	(void)unused;
	struct request *request = *context;
	if (event == MHD_CONNECTION_NOTIFY_STARTED) {
		request = *context = xcalloc(1, sizeof *request);
		request->connection = connection;
		request->socket =
			lib.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)
				->connect_fd;
		request->hang_up = NO_WATCH;
		DL_APPEND(server.requests, request);
	} else if (request) {
		if (request->response)
			lib.MHD_destroy_response(request->response);
		DL_DELETE(server.requests, request);
		free(request);
	}
}

/* Connections that never ask, or ask very slowly, must not keep out those that do. */
static bool make_room(void)
{
	size_t count = 0;
	struct request *request, *oldest_silent = NULL;
	DL_FOREACH(server.requests, request) {
		count += request->state != DROPPED;
		if (!oldest_silent && request->state == AWAITED)
			oldest_silent = request;
	}
	if (count >= MAX_CONNECTIONS && oldest_silent) {
		oldest_silent->state = DROPPED;
		shutdown(oldest_silent->socket, SHUT_RDWR);
	}
	return count < MAX_CONNECTIONS || oldest_silent;
}

static void take_connection(int fd)
{
	struct sockaddr_storage peer;
	socklen_t size = sizeof peer;
	if (getpeername(fd, (struct sockaddr *)&peer, &size) == 0 &&
	    !descriptors_are_short(fd, SPARE_FOR_FILES) && make_room())
		lib.MHD_add_connection(server.daemon, fd, (struct sockaddr *)&peer, size);
	else
		close(fd);
	run(NULL);
}

void web_server_listen(int listener)
{
	/* This frees the port even while a child that was just forked still has the socket. */
	if (server.acceptor.on_connection)
		shutdown(server.acceptor.socket, SHUT_RDWR);
	acceptor_close(&server.acceptor);
	if (listener >= 0)
		acceptor_open(&server.acceptor, listener, take_connection);
}

bool web_server_start(request_handler *handler, struct error *err)
{
	static const char *const symbols[] = { FUNCTIONS(LIBRARY_SYMBOL) };
	static const struct optional_library library = { "libmicrohttpd.so.12", "libmicrohttpd12",
							 "--listen", symbols, COUNT_OF(symbols) };
	if (server.daemon)
		return true;
	if (!optional_library_load(&library, &lib, err))
		return false;
	server.handler = handler;
	server.daemon = lib.MHD_start_daemon(
		MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL,
		on_request, NULL, MHD_OPTION_NOTIFY_CONNECTION, on_connection, NULL,
		MHD_OPTION_URI_LOG_CALLBACK, on_url, NULL, MHD_OPTION_CONNECTION_TIMEOUT,
		(unsigned)IDLE_SECONDS, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
		(size_t)CONNECTION_MEMORY, MHD_OPTION_END);
	if (!server.daemon)
		return error_from_errno(err, errno, "cannot start the HTTP server");
	loop_add(&server.events,
		 lib.MHD_get_daemon_info(server.daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, run,
		 NULL);
	return true;
}

void web_server_stop(void)
{
	if (!server.daemon)
		return;
	web_server_listen(-1);
	struct request *request;
	DL_FOREACH(server.requests, request) {
		if (request->state == SUSPENDED)
			request_reply_line(request, HTTP_UNAVAILABLE, "sleepyd is stopping");
		else if (request->state == AWAITED)
			request->state = DROPPED;
	}
	/* One run resumes them, and the next two send the headers and the text. */
	for (int runs = 0; runs < 3; runs++)
		lib.MHD_run(server.daemon);
	loop_cancel_timer(&server.next_run);
	loop_take_out(&server.events);
	lib.MHD_stop_daemon(TAKE(server.daemon));
}
