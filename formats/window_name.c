#include "formats/window_name.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static int number_at(const char *digits, int length)
{
	int number = 0;
	for (int i = 0; i < length; i++)
		number = 10 * number + (digits[i] - '0');
	return number;
}

int64_t window_name_start(const char *file_name)
{
	static const char layout[] = "00000000T000000Z-000000000.pb.gz";
	for (size_t i = 0; i < sizeof layout; i++)
		if (layout[i] == '0' ? !isdigit((unsigned char)file_name[i])
				     : file_name[i] != layout[i])
			return 0;
	struct tm date = {
		.tm_year = number_at(file_name, 4) - 1900,
		.tm_mon = number_at(file_name + 4, 2) - 1,
		.tm_mday = number_at(file_name + 6, 2),
		.tm_hour = number_at(file_name + 9, 2),
		.tm_min = number_at(file_name + 11, 2),
		.tm_sec = number_at(file_name + 13, 2),
	};
	int64_t seconds = timegm(&date);
	bool fits = seconds > 0 && seconds < INT64_MAX / SECOND_NS;
	return fits ? seconds * SECOND_NS + number_at(file_name + 17, 9) : 0;
}

/* Odd bytes are written as in a URL. */
char *window_name_service(const char *folder_name)
{
	char *service = xstrdup(folder_name), *out = service;
	for (const char *at = folder_name; *at; at++) {
		bool is_escape = *at == '%' && isxdigit((unsigned char)at[1]) &&
				 isxdigit((unsigned char)at[2]);
		*out++ = is_escape ? (char)strtol((char[]){ at[1], at[2], '\0' }, NULL, 16) : *at;
		at += is_escape ? 2 : 0;
	}
	*out = '\0';
	return service;
}

bool window_name_is_cut(const char *folder_name)
{
	return strchr(folder_name, '~');
}
