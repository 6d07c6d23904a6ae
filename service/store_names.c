#include "service/store_names.h"

#include "common/numbers.h"
#include "common/paths.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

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
	size_t length = 0;
	const char *at = name;
	for (; length < NAME_MAX && *at && *at != '~'; length++) {
		if (is_plain(*at, at == name)) {
			service->text[length] = *at++;
			continue;
		}
		if (*at != '%' || !isxdigit((unsigned char)at[1]) ||
		    !isxdigit((unsigned char)at[2]))
			return false;
		service->text[length] = (char)strtol((char[]){ at[1], at[2], '\0' }, NULL, 16);
		at += strlen("%00");
	}
	snprintf(service->text + length, sizeof service->text - length, "%s", at);
	if (!*at)
		return strcmp(name_service_folder(service->text).text, name) == 0;
	return at - name > MAX_SPELLED - (int)strlen("%00") && strlen(at) == HASH_DIGITS + 1 &&
	       strspn(at + 1, "0123456789abcdef") == HASH_DIGITS;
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
	struct tm time = { 0 };
	const char *rest = strptime(name, "%Y%m%dT%H%M%SZ-", &time);
	int64_t seconds = rest ? timegm(&time) : -1;
	if (seconds < 0 || seconds >= INT64_MAX / SECOND_NS)
		return false;
	*start_unix_ns = seconds * SECOND_NS + (int64_t)(strtoul(rest, NULL, 10) % SECOND_NS);
	return strcmp(name_window(*start_unix_ns).text, name) == 0;
}
