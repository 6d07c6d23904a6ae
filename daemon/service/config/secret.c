#include "daemon/service/config/secret.h"

#include "common/cleanup.h"
#include "common/memory.h"
#include "common/os/log.h"
#include "daemon/service/config/setting_file.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>

enum { LONGEST_SECRET = 4096 };

bool secret_read(const char *path, char **out, struct error *err)
{
	struct bytes content;
	if (!setting_file_read(path, LONGEST_SECRET, &content, err))
		return false;
	AUTO_FREE uint8_t *data = content.data;
	const uint8_t *start = data, *end = data + content.size;
	while (start < end && isspace(*start))
		start++;
	while (start < end && isspace(end[-1]))
		end--;
	if (start == end)
		return error_set(err, "%s is empty", path);
	for (const uint8_t *at = start; at < end; at++)
		if (iscntrl(*at))
			return error_set(err, "%s must hold one line of text", path);
	struct stat file;
	if (stat(path, &file) == 0 && file.st_mode & S_IROTH)
		log_line("every user can read the secret in %s; chmod 600 it", path);
	*out = xstrndup((const char *)start, end - start);
	return true;
}

bool secret_equals(const char *secret, const char *guess)
{
	size_t length = strlen(secret), guessed = strlen(guess);
	volatile size_t difference = length ^ guessed;
	for (size_t i = 0; i < guessed; i++)
		difference |= (uint8_t)(guess[i] ^ secret[i % length]);
	return difference == 0;
}
