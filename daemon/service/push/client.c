#include "daemon/service/push/client.h"

#include "common/cleanup.h"
#include "common/optional_library.h"
#include "common/os/log.h"
#include "common/os/open_file.h"
#include "common/text.h"
#include "common/version.h"
#include "daemon/service/config/secret.h"
#include "daemon/service/config/setting_file.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>

#define CURL_DISABLE_TYPECHECK /* Its macros would hide the members below. */
#include <curl/curl.h>
#undef curl_easy_setopt
#undef curl_easy_getinfo

#define FUNCTIONS(X)           \
	X(curl_easy_init)      \
	X(curl_easy_cleanup)   \
	X(curl_easy_setopt)    \
	X(curl_easy_perform)   \
	X(curl_easy_getinfo)   \
	X(curl_easy_escape)    \
	X(curl_easy_strerror)  \
	X(curl_slist_append)   \
	X(curl_slist_free_all) \
	X(curl_url)            \
	X(curl_url_set)        \
	X(curl_url_get)        \
	X(curl_url_cleanup)

static struct {
	FUNCTIONS(LIBRARY_POINTER)
} lib;

enum { CONNECT_SECONDS = 10, REQUEST_SECONDS = 30, LONGEST_RETRY_AFTER_SECONDS = 300 };
enum { LONGEST_TENANT = 150, LARGEST_CA_FILE = 8 << 20 };

/* For the caller to free; NULL if the URL has none. */
static char *url_part(CURLU *url, CURLUPart part, unsigned flags)
{
	char *text = NULL;
	return lib.curl_url_get(url, part, &text, flags) == CURLUE_OK ? text : NULL;
}

static bool is_loopback(const char *host)
{
	struct in_addr address;
	if (inet_pton(AF_INET, host, &address) == 1)
		return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
	return strcmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0;
}

/* Leaves target->url ready for more arguments. */
static bool take_url_apart(CURLU *url, const char *text, struct push_target *target)
{
	if (lib.curl_url_set(url, CURLUPART_URL, text, 0) != CURLUE_OK)
		return false;
	AUTO_FREE char *scheme = url_part(url, CURLUPART_SCHEME, 0);
	AUTO_FREE char *host = url_part(url, CURLUPART_HOST, 0);
	AUTO_FREE char *port = url_part(url, CURLUPART_PORT, 0);
	AUTO_FREE char *path = url_part(url, CURLUPART_PATH, 0);
	AUTO_FREE char *query = url_part(url, CURLUPART_QUERY, 0);
	if (!scheme || !host || !path ||
	    (strcmp(scheme, "http") != 0 && strcmp(scheme, "https") != 0))
		return false;
	while (text_ends_with(path, "/"))
		path[strlen(path) - 1] = '\0';
	target->shown = xasprintf("%s://%s%s%s", scheme, host, port ? ":" : "", port ?: "");
	target->url = xasprintf("%s%s%s?%s%s", target->shown, path,
				text_ends_with(path, "/ingest") ? "" : "/ingest", query ?: "",
				query ? "&" : "");
	target->user = url_part(url, CURLUPART_USER, CURLU_URLDECODE);
	target->password = url_part(url, CURLUPART_PASSWORD, CURLU_URLDECODE);
	target->is_loopback = is_loopback(host);
	return true;
}

static bool read_url(const char *text, struct push_target *target, struct error *err)
{
	CURLU *url = lib.curl_url();
	bool ok = url && take_url_apart(url, text, target);
	lib.curl_url_cleanup(url);
	return ok || error_set(err, "--push takes a URL such as http://pyroscope:4040 or "
				    "https://profiles.example.com");
}

static void replace(char **text, const char *by)
{
	if (!by)
		return;
	free(*text);
	*text = xstrdup(by);
}

static bool read_login(const struct config *config, struct push_target *target, struct error *err)
{
	AUTO_FREE char *from_file = NULL;
	if (config->push_password_file && !secret_read(config->push_password_file, &from_file, err))
		return error_prefix(err, "the password for --push");
	replace(&target->user, config->push_user);
	replace(&target->password, from_file ?: config->push_password);
	if (target->password && !target->user)
		return error_set(err, "the password for --push needs a user");
	if (target->user && strchr(target->user, ':'))
		return error_set(err, "the user for --push cannot hold a colon");
	if (target->password && !target->is_loopback && text_starts_with(target->url, "http:"))
		log_line("the password goes to %s unencrypted; use https", target->shown);
	return true;
}

static bool is_tenant(const char *text)
{
	for (const char *at = text; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr("!_.*'()-", *at))
			return false;
	return *text && strlen(text) <= LONGEST_TENANT;
}

static bool read_authorities(const char *path, struct bytes *out, struct error *err)
{
	static const char mark[] = "CERTIFICATE-----";
	if (!setting_file_read(path, LARGEST_CA_FILE, out, err))
		return false;
	return memmem(out->data, out->size, mark, strlen(mark)) ||
	       error_set(err, "%s holds no certificate in PEM form", path);
}

bool push_target_read(const struct config *config, struct push_target *out, struct error *err)
{
	static const char *const symbols[] = { FUNCTIONS(LIBRARY_SYMBOL) };
	static const struct optional_library library = { "libcurl.so.4", "libcurl4", "--push",
							 symbols, COUNT_OF(symbols) };
	if (!optional_library_load(&library, &lib, err) || !read_url(config->push_url, out, err) ||
	    !read_login(config, out, err))
		return false;
	if (config->push_tenant && !is_tenant(config->push_tenant))
		return error_set(err, "the tenant for --push takes up to %d of A-Za-z0-9!_.*'()-",
				 LONGEST_TENANT);
	replace(&out->tenant, config->push_tenant);
	return !config->push_ca_file ||
	       read_authorities(config->push_ca_file, &out->authorities, err) ||
	       error_prefix(err, "the CA file for --push");
}

void push_target_free(struct push_target *target)
{
	free(target->url);
	free(target->shown);
	free(target->user);
	free(target->password);
	free(target->tenant);
	free(target->authorities.data);
	*target = (struct push_target){ 0 };
}

struct push_client {
	const struct push_target *target;
	CURL *curl;
	struct curl_slist *headers;
	int authorities;
	char problem[CURL_ERROR_SIZE];
	char reply[4096]; /* Its start. */
};

static size_t keep_reply(const char *bytes, size_t one, size_t size, void *context)
{
	struct push_client *client = context;
	strncat(client->reply, bytes, MIN(size, sizeof client->reply - 1 - strlen(client->reply)));
	return one * size;
}

/* A file in memory, as older versions of the library take nothing but a path. */
static bool trust_only_authorities(struct push_client *client, struct error *err)
{
	struct bytes content = client->target->authorities;
	client->authorities = memfd_create("authorities", MFD_CLOEXEC);
	if (client->authorities < 0)
		return error_from_errno(err, errno, "cannot pass on the CA file");
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", client->authorities);
	lib.curl_easy_setopt(client->curl, CURLOPT_CAINFO, path);
	lib.curl_easy_setopt(client->curl, CURLOPT_CAPATH, NULL);
	return open_file_write(client->authorities, content.data, content.size, err);
}

bool push_client_open(const struct push_target *target, struct push_client **out, struct error *err)
{
	AUTO(push_client_close) struct push_client *client = xcalloc(1, sizeof *client);
	CURL *curl = lib.curl_easy_init();
	*client = (struct push_client){ .target = target, .curl = curl, .authorities = -1 };
	if (!curl)
		return error_set(err, "cannot start libcurl");
	AUTO_FREE char *tenant = xasprintf("X-Scope-OrgID: %s", target->tenant ?: "");
	/* The library leaves out a header that has no value. */
	const char *const headers[] = { "Content-Type: application/octet-stream",
					"Expect:", tenant };
	for (size_t i = 0; i < COUNT_OF(headers); i++)
		client->headers = lib.curl_slist_append(client->headers, headers[i]);
	lib.curl_easy_setopt(curl, CURLOPT_HTTPHEADER, client->headers);
	lib.curl_easy_setopt(curl, CURLOPT_USERAGENT, "sleepy/" SLEEPY_VERSION);
	lib.curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
	lib.curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)REQUEST_SECONDS);
	lib.curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, client->problem);
	lib.curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_reply);
	lib.curl_easy_setopt(curl, CURLOPT_WRITEDATA, client);
	if (target->is_loopback)
		lib.curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
	if (target->user) {
		lib.curl_easy_setopt(curl, CURLOPT_USERNAME, target->user);
		lib.curl_easy_setopt(curl, CURLOPT_PASSWORD, target->password ?: "");
	}
	if (target->authorities.size && !trust_only_authorities(client, err))
		return false;
	*out = TAKE(client);
	return true;
}

void push_client_close(struct push_client **client)
{
	if (!*client)
		return;
	lib.curl_easy_cleanup((*client)->curl);
	lib.curl_slist_free_all((*client)->headers);
	close_fd(&(*client)->authorities);
	free(TAKE(*client));
}

/* A server that does not like the login might quote it. */
static const char *explanation(struct push_client *client, long status)
{
	const char *password = client->target->password;
	if (status == 401 || status == 403 ||
	    (password && *password && strstr(client->reply, password)))
		return "check the user, password and tenant";
	if (status / 100 == 3)
		return "redirects are not followed; give the final URL";
	client->reply[strcspn(client->reply, "\r\n")] = '\0';
	return *client->reply ? client->reply : "it gave no reason";
}

struct push_answer push_client_send(struct push_client *client, const char *series,
				    const struct push_part *part, struct error *why)
{
	CURL *curl = client->curl;
	AUTO_FREE char *name = lib.curl_easy_escape(curl, series, 0);
	AUTO_FREE char *url = xasprintf(
		"%sname=%s&from=%" PRId64 "&until=%" PRId64 "&format=pprof&spyName=sleepy",
		client->target->url, name ?: "", part->start_unix_ns / SECOND_NS,
		part->end_unix_ns / SECOND_NS + 1);
	lib.curl_easy_setopt(curl, CURLOPT_URL, url);
	lib.curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE, (long)part->body.size);
	lib.curl_easy_setopt(curl, CURLOPT_POSTFIELDS, part->body.data);
	client->reply[0] = client->problem[0] = '\0';
	CURLcode result = lib.curl_easy_perform(curl);

	long status = 0, sent = 0;
	curl_off_t retry_after = 0;
	lib.curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
	lib.curl_easy_getinfo(curl, CURLINFO_REQUEST_SIZE, &sent);
	lib.curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &retry_after);
	if (status / 100 == 2) /* Even if the rest of the reply was lost. */
		return (struct push_answer){ .verdict = PUSH_ACCEPTED };
	if (status < 200) {
		error_set(why, "%s",
			  *client->problem ? client->problem : lib.curl_easy_strerror(result));
		return (struct push_answer){ .verdict = sent ? PUSH_TRY_AGAIN : PUSH_UNREACHABLE };
	}
	/* Pyroscope answers 422 to whatever fails in ingestion, its own outages included. */
	bool may_pass = status == 408 || status == 429 || status >= 500 ||
			(status == 422 && !strstr(client->reply, "invalid_argument"));
	error_set(why, "it answered %ld: %.200s", status, explanation(client, status));
	return (struct push_answer){ may_pass ? PUSH_TRY_AGAIN : PUSH_REFUSED,
				     MIN(MAX(retry_after, 0), LONGEST_RETRY_AFTER_SECONDS) *
					     SECOND_NS };
}
