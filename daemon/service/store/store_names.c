#include "daemon/service/store/store_names.h"

#include "common/cleanup.h"
#include "common/protocol/paths.h"
#include "formats/window_name.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A name that is cut short ends in `~` and a hash of the whole, so that no two share a folder. */
enum { HASH_DIGITS = 16, MAX_SPELLED = NAME_MAX - HASH_DIGITS - 1 };

static bool is_plain(unsigned char byte, bool is_first)
{
	return isalnum(byte) || byte == '_' || (!is_first && byte && strchr(".-+@", byte));
}

struct file_name name_service_folder(const char *service)
{
	struct file_name name = { "unnamed" };
	size_t length = 0;
	const unsigned char *at = (const void *)service;
	for (; *at && length + strlen("%00") <= MAX_SPELLED; at++)
		length += sprintf(name.text + length, is_plain(*at, length == 0) ? "%c" : "%%%02X",
				  *at);
	if (*at)
		sprintf(name.text + length, "~%016llx",
			(unsigned long long)hash_bytes(0, service, strlen(service)));
	return name;
}

bool read_service_folder(const char *name, struct file_name *service)
{
	AUTO_FREE char *spelled = xstrndup(name, strcspn(name, "~"));
	AUTO_FREE char *start = window_name_service(spelled);
	const char *hash = name + strlen(spelled);
	snprintf(service->text, sizeof service->text, "%s%s", start, hash);
	if (strcmp(name_service_folder(start).text, spelled) != 0)
		return false;
	return !*hash ||
	       (strlen(spelled) + strlen("%00") > MAX_SPELLED && strlen(hash) == HASH_DIGITS + 1 &&
		strspn(hash + 1, "0123456789abcdef") == HASH_DIGITS);
}

struct file_name name_user_folder(uid_t uid)
{
	struct file_name name;
	sprintf(name.text, "@%u", uid);
	return name;
}

bool read_user_folder(const char *name, uid_t *uid)
{
	*uid = *name == '@' ? strtoul(name + 1, NULL, 10) : 0;
	return strcmp(name_user_folder(*uid).text, name) == 0;
}

struct file_name name_window(int64_t start_unix_ns)
{
	char stamp[UTC_STAMP_SIZE];
	utc_stamp(start_unix_ns / SECOND_NS, stamp);
	struct file_name name;
	sprintf(name.text, "%s-%09d.pb.gz", stamp, (int)(start_unix_ns % SECOND_NS));
	return name;
}

bool read_window_name(const char *name, int64_t *start_unix_ns)
{
	*start_unix_ns = window_name_start(name);
	return *start_unix_ns && strcmp(name_window(*start_unix_ns).text, name) == 0;
}
