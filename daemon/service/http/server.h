/* daemon/service/http/server.h: libmicrohttpd in the event loop. Each connection carries one
 * request. */
#pragma once
#include "common/error.h"

#include <sys/types.h>

enum http_status {
	HTTP_OK = 200,
	HTTP_BAD_REQUEST = 400,
	HTTP_UNAUTHORIZED = 401,
	HTTP_FORBIDDEN = 403,
	HTTP_NOT_FOUND = 404,
	HTTP_METHOD_NOT_ALLOWED = 405,
	HTTP_FAILED = 500,
	HTTP_UNAVAILABLE = 503,
};

struct request;

/* Replies to the request, or calls request_defer(). */
typedef void request_handler(struct request *request, const char *method, const char *path);

MUST_CHECK bool web_server_start(request_handler *handler, struct error *err);
/* Takes over a listening socket, in place of any earlier one; -1 for none. Open requests go on. */
void web_server_listen(int listener);
/* Tells the requests that wait that there will be no answer. */
void web_server_stop(void);

/* These are NULL if absent, and last until the reply. An empty argument counts as absent. */
const char *request_argument(struct request *request, const char *name);
const char *request_header(struct request *request, const char *name);
/* The Bearer token or the Basic password, for the caller to free; empty if there is none. */
char *request_token(struct request *request);
uid_t request_user(const struct request *request); /* -1 unless it is known, and local. */

/* The reply comes later. `release` is called once: during the reply, or when the client has gone or
 * the server stops. It must cancel whatever would still reply. */
void request_defer(struct request *request, void (*release)(void *context), void *context);

/* A line of text, in the form in which `go tool pprof` shows errors. */
PRINTF_LIKE(3)
void request_reply_line(struct request *request, enum http_status status, const char *format, ...);
void request_reply_text(struct request *request, const char *type, const char *text);
/* `file` is lent. With a `download` name, which needs no quoting, a browser saves the reply. */
void request_reply_file(struct request *request, const char *type, const char *download, int file);
