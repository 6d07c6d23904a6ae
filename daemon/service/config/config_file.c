#include "daemon/service/config/config_file.h"

#include "common/cleanup.h"
#include "common/file.h"
#include "common/protocol/sockets.h"
#include "common/protocol/wire.h"
#include "common/suggest.h"
#include "common/text.h"

#include <ini.h>
#include <stdio.h>
#include <string.h>

#define SERVICE_SECTION "service "
#define SPACES " \t\n\v\f\r" /* All that inih takes for an indent. */

enum { MAX_FILE = 1 << 20, MAX_RULES = 128 };

struct reading {
	struct config *config;
	const char *base; /* The file's folder. */
	const char *at, *end;
	int line, failed_line;
	struct error *err;
	/* inih cuts long section names and lines short without a word, so these are kept here. */
	char *section, *whole_line;
};

static bool fail_here(struct reading *reading)
{
	reading->failed_line = reading->line;
	return false;
}

static char *trimmed(const char *start, const char *end)
{
	while (start < end && strchr(SPACES, *start))
		start++;
	while (start < end && strchr(SPACES, end[-1]))
		end--;
	return xstrndup(start, end - start);
}

/* A comment starts at a `;` or `#` that follows a space. `text` does not start its line. */
static const char *comment_in(const char *text)
{
	while (*text && !(strchr(";#", *text) && strchr(" \t", text[-1])))
		text++;
	return text;
}

/* What stands between quotes, if nothing but a comment follows them; otherwise NULL. */
static char *unquoted(const char *text)
{
	const char *end = *text == '"' || *text == '\'' ? strchr(text + 1, *text) : NULL;
	if (!end || !strchr(";#", end[1 + strspn(end + 1, " \t")]))
		return NULL;
	return xstrndup(text + 1, end - text - 1);
}

static bool enter_section(struct reading *reading, const char *line)
{
	AUTO_FREE char *heading = trimmed(line + 1, comment_in(line + 1));
	const char *end = strrchr(heading, ']'); /* A glob may hold brackets. */
	if (!end)
		return error_set(reading->err, "the section's name has no closing ]");
	if (!strchr(";#", end[1]))
		return error_set(reading->err, "a section's name needs a line of its own");
	free(reading->section);
	reading->section = trimmed(heading, end);
	if (strcmp(reading->section, "sleepyd") == 0)
		return true;
	if (!text_starts_with(reading->section, SERVICE_SECTION))
		return error_set(reading->err,
				 "unknown section [%s]; there are [sleepyd] and [service GLOB]",
				 reading->section);
	if (reading->config->rules.count >= MAX_RULES)
		return error_set(reading->err, "there are more than %d [service] sections",
				 MAX_RULES);
	AUTO_FREE char *pattern =
		trimmed(reading->section + strlen(SERVICE_SECTION), strchr(reading->section, '\0'));
	ARRAY_PUSH(reading->config->rules,
		   (struct service_rule){ unquoted(pattern) ?: TAKE(pattern), RULE_IS_SILENT,
					  RULE_IS_SILENT });
	return true;
}

static bool take_line(struct reading *reading, const char *line, bool has_nul)
{
	if (has_nul)
		return error_set(reading->err, "this is not UTF-8 text");
	if (strchr(line, '\r'))
		return error_set(reading->err, "lines must end in LF or CRLF, not in CR alone");
	return *line != '[' || enter_section(reading, line);
}

/* Without its indent, which inih would take for the continuation of a value. */
static char *next_line(char *buffer, int size, void *context)
{
	struct reading *reading = context;
	if (reading->at == reading->end || reading->failed_line)
		return NULL;
	const char *newline = memchr(reading->at, '\n', reading->end - reading->at),
		   *end = newline ? newline + 1 : reading->end;
	bool has_nul = memchr(reading->at, '\0', end - reading->at);
	free(reading->whole_line);
	char *line = reading->whole_line = trimmed(reading->at, end);
	reading->at = end;
	reading->line++;
	if (!take_line(reading, line, has_nul))
		fail_here(reading);
	snprintf(buffer, size, "%.*s\n", size - 3, *line == '[' || has_nul ? "" : line);
	return buffer;
}

static bool parse_switch(const char *key, const char *value, int *out, struct error *err)
{
	static const char *const words[] = { "no", "yes", "off", "on", "false", "true", "0", "1" };
	for (size_t i = 0; i < COUNT_OF(words); i++) {
		if (strcasecmp(value, words[i]) == 0) {
			*out = i % 2 == 1;
			return true;
		}
	}
	return error_set(err, "%s takes yes or no, not '%s'", key, value);
}

static bool set_rule(struct service_rule *rule, const char *key, const char *value,
		     struct error *err)
{
	if (strcmp(key, "enabled") == 0)
		return parse_switch(key, value, &rule->enabled, err);
	if (strcmp(key, "hz") != 0) {
		struct suggestion suggestion = { .typed = key };
		suggestion_offer(&suggestion, "hz");
		suggestion_offer(&suggestion, "enabled");
		return error_unknown(err, "key of a [service] section", &suggestion);
	}
	char *end;
	long hz = strtol(value, &end, 10);
	if (*end || hz < 1 || hz > WIRE_MAX_HZ)
		return error_set(err, "hz takes a whole number from 1 to %d, not '%s'", WIRE_MAX_HZ,
				 value);
	rule->hz = (int)hz;
	return true;
}

static char *value_of(const char *line)
{
	const char *start = line + strcspn(line, "=:") + 1;
	start += strspn(start, " \t");
	return unquoted(start) ?: trimmed(start, comment_in(start));
}

static int take_pair(void *context, const char *unused_section, const char *name,
		     const char *unused_value)
{
	(void)unused_section, (void)unused_value;
	struct reading *reading = context;
	struct config *config = reading->config;
	AUTO_FREE char *key = xstrdup(name);
	AUTO_FREE char *value = value_of(reading->whole_line);
	for (char *at = key; (at = strchr(at, '_'));)
		*at = '-';
	bool is_rule = reading->section && text_starts_with(reading->section, SERVICE_SECTION);
	return (is_rule ? set_rule(&config->rules.items[config->rules.count - 1], key, value,
				   reading->err)
			: config_set(config, key, value, reading->base, reading->err)) ||
	       fail_here(reading);
}

bool config_read_file(struct config *config, const char *path, struct error *err)
{
	struct bytes content;
	if (!file_read(path, MAX_FILE, &content, err))
		return false;
	AUTO_FREE char *text = (char *)content.data;
	AUTO_FREE char *base = xstrndup(path, text_base_name(path) - path);
	static const char mark[] = "\xEF\xBB\xBF";
	bool has_mark = content.size >= strlen(mark) && memcmp(text, mark, strlen(mark)) == 0;
	struct reading reading = { .config = config,
				   .base = base,
				   .at = text + (has_mark ? strlen(mark) : 0),
				   .end = text + content.size,
				   .err = err };
	int line = ini_parse_stream(next_line, &reading, take_pair, &reading);
	free(reading.section);
	free(reading.whole_line);
	if (line && line != reading.failed_line)
		error_set(err, "this is neither `key = value`, a [section] nor a comment");
	return !(line || reading.failed_line) ||
	       error_prefix(err, "%s:%d", path, line ? line : reading.failed_line);
}

char *config_find_usual_file(void)
{
	const char *folder = absolute_variable("XDG_CONFIG_HOME"),
		   *home = absolute_variable("HOME");
	AUTO_FREE char *path = geteuid() == 0 ? xstrdup("/etc/sleepy/sleepyd.conf")
			       : folder	      ? xasprintf("%s/sleepy/sleepyd.conf", folder)
			       : home	      ? xasprintf("%s/.config/sleepy/sleepyd.conf", home)
					      : NULL;
	return path && access(path, F_OK) == 0 ? TAKE(path) : NULL;
}
