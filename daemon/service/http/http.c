#include "daemon/service/http/http.h"

#include "common/cleanup.h"
#include "common/os/log.h"
#include "common/text.h"
#include "daemon/service/config/listen_address.h"
#include "daemon/service/config/secret.h"
#include "daemon/service/http/host.h"
#include "daemon/service/http/routes.h"

#include <limits.h>
#include <string.h>

static struct {
	bool is_listening;
	union web_address wanted, bound; /* They differ for port 0. */
	char *token;			 /* NULL if none is needed. */
	char *hosts;
} web;

static void serve_health(struct request *request)
{
	request_reply_line(request, HTTP_OK, "ok");
}

static const struct route {
	const char *path;
	void (*serve)(struct request *request);
	enum {
		FOR_OWNER, /* Without a token, only for the collector's user and root. */
		FOR_LOCALS,
		FOR_ALL, /* Even if there is a token. */
	} audience;
} routes[] = {
	{ "/", web_serve_index, FOR_OWNER },
	{ "/report", web_serve_report, FOR_OWNER },
	{ "/download", web_serve_download, FOR_OWNER },
	{ "/debug/pprof/profile", web_serve_cpu, FOR_OWNER },
	{ "/debug/pprof/wall", web_serve_wall, FOR_OWNER },
	{ "/debug/pprof/heap", web_serve_heap, FOR_OWNER },
	{ "/debug/pprof/allocs", web_serve_allocs, FOR_OWNER },
	{ "/metrics", web_serve_metrics, FOR_LOCALS },
	{ "/healthz", serve_health, FOR_ALL },
};

static const struct route *find_route(const char *path)
{
	for (size_t i = 0; i < COUNT_OF(routes); i++)
		if (strcmp(routes[i].path, path) == 0)
			return &routes[i];
	return NULL;
}

static bool has_token(struct request *request)
{
	AUTO_FREE char *given = request_token(request);
	return !web.token || secret_equals(web.token, given);
}

static bool is_from_owner(struct request *request)
{
	uid_t user = request_user(request);
	return user == 0 || user == geteuid();
}

static void handle(struct request *request, const char *method, const char *path)
{
	const char *host = request_header(request, "Host"); /* No browser leaves it out. */
	const struct route *route = find_route(path);
	if (host && !web_host_is_known(host, web.hosts))
		request_reply_line(request, HTTP_FORBIDDEN,
				   "sleepyd does not answer to the name in this Host header; use "
				   "its IP address, or add the name to `hosts` in its config");
	else if (!(route && route->audience == FOR_ALL) && !has_token(request))
		request_reply_line(request, HTTP_UNAUTHORIZED,
				   "give sleepyd's token, as a Bearer token or as the password: "
				   "http://sleepy:TOKEN@HOST:PORT");
	else if (route && route->audience == FOR_OWNER && !web.token && !is_from_owner(request))
		request_reply_line(
			request, HTTP_FORBIDDEN,
			"without a token, sleepyd gives profiles only to its own user and "
			"root; start it with --token-file to let others in");
	else if (!route && text_starts_with(path, "/debug/pprof"))
		request_reply_line(request, HTTP_NOT_FOUND,
				   "sleepyd has only /debug/pprof/profile, /debug/pprof/wall, "
				   "/debug/pprof/heap and /debug/pprof/allocs");
	else if (!route)
		request_reply_line(request, HTTP_NOT_FOUND, "there is no such page");
	else if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
		request_reply_line(request, HTTP_METHOD_NOT_ALLOWED, "use GET");
	else
		route->serve(request);
}

static bool read_token(const struct config *config, const union web_address *address, char **token,
		       struct error *err)
{
	if (config->token_file)
		return secret_read(config->token_file, token, err) ||
		       error_prefix(err, "--token-file");
	if (!web_address_is_loopback(address))
		return error_set(err, "--listen %s needs --token-file, as it is not loopback",
				 config->listen);
	return geteuid() != 0 || error_set(err, "--listen needs --token-file in a root collector, "
						"as it serves every user's profiles");
}

static bool listen_on(const union web_address *address, struct error *err)
{
	int listener;
	if (!web_address_listen(address, &listener, err))
		return false;
	web.bound = web_address_of(listener);
	web.is_listening = true;
	AUTO_FREE char *name = web_address_spell(&web.bound);
	log_line("serving HTTP on http://%s/", name);
	web_server_listen(listener);
	return true;
}

static bool move_to(const union web_address *address, struct error *err)
{
	if (!web.is_listening || address->v4.sin_port != web.bound.v4.sin_port)
		return listen_on(address, err);
	/* The old socket may be in the way. */
	web_server_listen(-1);
	web.is_listening = false;
	if (listen_on(address, err))
		return true;
	struct error lost;
	if (!listen_on(&web.bound, &lost))
		log_line("%s", lost.message);
	return false;
}

static bool is_served(const union web_address *address)
{
	return web.is_listening && memcmp(&address->v6, &web.wanted.v6, sizeof address->v6) == 0;
}

/* Others on a network may be able to claim the machine's name, so it counts only with a token. */
static char *known_hosts(const struct config *config)
{
	char own[HOST_NAME_MAX + 1] = "";
	if (config->token_file)
		gethostname(own, HOST_NAME_MAX);
	return xasprintf("%s,%s", own, config->hosts ?: "");
}

bool web_configure(const struct config *config, struct error *err)
{
	if (!config->listen) {
		web_close();
		return true;
	}
	union web_address address;
	AUTO_FREE char *token = NULL;
	if (!web_address_parse(config->listen, &address, err) ||
	    !read_token(config, &address, &token, err) || !web_server_start(handle, err) ||
	    (!is_served(&address) && !move_to(&address, err)))
		return false;
	web.wanted = address;
	free(web.token);
	free(web.hosts);
	web.token = TAKE(token);
	web.hosts = known_hosts(config);
	web_set_store(config->folder);
	return true;
}

void web_close(void)
{
	web_server_stop();
	web_set_store(NULL);
	web.is_listening = false;
	free(TAKE(web.token));
	free(TAKE(web.hosts));
}

char *web_url(void)
{
	return web.is_listening ? web_address_spell(&web.bound) : NULL;
}
