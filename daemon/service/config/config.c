#include "daemon/service/config/config.h"

#include "common/cleanup.h"
#include "common/parse_seconds.h"
#include "common/protocol/paths.h"
#include "common/protocol/poll_budget.h"
#include "common/protocol/sockets.h"
#include "common/suggest.h"
#include "common/text.h"
#include "daemon/service/config/listen_address.h"

#include <ctype.h>
#include <string.h>

enum kind { TEXT, PATH, ADDRESS, URL, SECONDS, DAYS, SIZE, NUMBER, PERCENT };

static const struct setting {
	const char *key;
	enum kind kind;
	size_t offset;
} settings[] = {
	{ "socket", PATH, offsetof(struct config, socket) },
	{ "dir", PATH, offsetof(struct config, folder) },
	{ "window", SECONDS, offsetof(struct config, window_ns) },
	{ "keep-days", DAYS, offsetof(struct config, keep_ns) },
	{ "keep-size", SIZE, offsetof(struct config, keep_bytes) },
	{ "poll-budget", PERCENT, offsetof(struct config, poll_budget) },
	{ "listen", ADDRESS, offsetof(struct config, listen) },
	{ "token-file", PATH, offsetof(struct config, token_file) },
	{ "hosts", TEXT, offsetof(struct config, hosts) },
	{ "push", URL, offsetof(struct config, push_url) },
	{ "push-user", TEXT, offsetof(struct config, push_user) },
	{ "push-password", TEXT, offsetof(struct config, push_password) },
	{ "push-password-file", PATH, offsetof(struct config, push_password_file) },
	{ "push-tenant", TEXT, offsetof(struct config, push_tenant) },
	{ "push-ca-file", PATH, offsetof(struct config, push_ca_file) },
	{ "max-processes", NUMBER, offsetof(struct config, max_processes) },
	{ "max-memory", SIZE, offsetof(struct config, max_memory) },
};

static bool is_text(enum kind kind)
{
	return kind <= URL;
}

static char *default_folder(void)
{
	const char *given = absolute_variable("STATE_DIRECTORY"),
		   *state = absolute_variable("XDG_STATE_HOME"), *home = absolute_variable("HOME");
	if (given)
		return xstrndup(given, strcspn(given, ":"));
	if (geteuid() == 0)
		return xstrdup("/var/lib/sleepy");
	if (state)
		return xasprintf("%s/sleepy", state);
	return home ? xasprintf("%s/.local/state/sleepy", home) : NULL;
}

struct config config_with_defaults(void)
{
	return (struct config){ .socket = geteuid() == 0 ? xstrdup(SYSTEM_SOCKET)
							 : user_socket_path(),
				.folder = default_folder(),
				.window_ns = 60 * SECOND_NS,
				.keep_ns = 14 * DAY_NS,
				.keep_bytes = INT64_C(2) << 30,
				.poll_budget = POLL_BUDGET_DEFAULT,
				.max_processes = 4096,
				.max_memory = INT64_C(2) << 30 };
}

void config_free(struct config *config)
{
	for (const struct setting *setting = settings; setting < settings + COUNT_OF(settings);
	     setting++)
		if (is_text(setting->kind))
			free(*(char **)((char *)config + setting->offset));
	ARRAY_FOREACH(rule, config->rules)
		free(rule->pattern);
	free(config->rules.items);
	*config = (struct config){ 0 };
}

/* Such as `500M`, `2 GiB` or `1.5g`; all are powers of 1024. Returns 0 for any other unit. */
static double size_unit(const char *unit)
{
	static const char prefixes[] = "KMGT";
	unit += strspn(unit, " ");
	const char *prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
	const char *rest = prefix ? unit + 1 : unit;
	if (*rest && strcasecmp(rest, "B") != 0 && !(prefix && strcasecmp(rest, "iB") == 0))
		return 0;
	return prefix ? (double)(INT64_C(1) << 10 * (prefix - prefixes + 1)) : 1;
}

static bool parse_amount(enum kind kind, const char *name, const char *text, int64_t *out,
			 struct error *err)
{
	char *end;
	double number = strtod(text, &end);
	double unit = kind == SIZE   ? size_unit(end)
		      : *end	     ? 0
		      : kind == DAYS ? DAY_NS
				     : 1,
	       amount = number * unit;
	if (end == text || !unit ||
	    !(amount == 0 || (amount >= 1 && amount < (double)(INT64_MAX / 2))) ||
	    (kind == NUMBER && amount != (double)(int64_t)amount))
		return error_set(err, "%s takes %s, or 0 for no limit, not '%s'", name,
				 kind == SIZE	? "a size such as 500M or 2G"
				 : kind == DAYS ? "a number of days"
						: "a whole number",
				 text);
	*out = (int64_t)amount;
	return true;
}

/* While the line is still known. A URL may hold a password, so it is not quoted. */
static bool check_text(enum kind kind, const char *name, const char *text, struct error *err)
{
	union web_address address;
	if (kind == URL && strncasecmp(text, "http://", strlen("http://")) != 0 &&
	    strncasecmp(text, "https://", strlen("https://")) != 0)
		return error_set(err, "%s takes a URL such as http://pyroscope:4040", name);
	return kind != ADDRESS || web_address_parse(text, &address, err);
}

static char *whole_path(const char *path, const char *base)
{
	const char *home = absolute_variable("HOME");
	if (home && text_starts_with(path, "~/"))
		return xasprintf("%s%s", home, path + 1);
	return xasprintf("%s%s", base && *path != '/' ? base : "", path);
}

bool config_set(struct config *config, const char *name, const char *value, const char *base,
		struct error *err)
{
	struct suggestion suggestion = { .typed = name + strspn(name, "-") };
	const struct setting *setting = settings;
	for (; strcmp(setting->key, suggestion.typed) != 0; setting++) {
		suggestion_offer(&suggestion, setting->key);
		if (setting + 1 == settings + COUNT_OF(settings))
			return error_unknown(err, "key", &suggestion);
	}
	if (!*value)
		return error_set(err, "%s needs a value", name);
	void *field = (char *)config + setting->offset;
	if (setting->kind == SECONDS)
		return parse_seconds(name, value, field, err);
	if (setting->kind == PERCENT)
		return poll_budget_parse(value, field) ||
		       error_set(err, "%s takes " POLL_BUDGET_FORM ", not '%s'", name, value);
	if (!is_text(setting->kind))
		return parse_amount(setting->kind, name, value, field, err);
	if (!check_text(setting->kind, name, value, err))
		return false;
	char **text = field;
	free(*text);
	*text = setting->kind == PATH ? whole_path(value, base) : xstrdup(value);
	return true;
}
