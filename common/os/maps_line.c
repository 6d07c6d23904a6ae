#include "common/os/maps_line.h"

#include <stdlib.h>
#include <string.h>

/* Also steps over the one character after it, which must be the end or among `followers`. */
static bool take_number(char **at, int base, const char *followers, uint64_t *number)
{
	char *end;
	*number = strtoull(*at, &end, base);
	bool is_number = end > *at && strchr(followers, *end);
	*at = end + (*end != '\0');
	return is_number;
}

static char *after_word(char *at)
{
	at += strcspn(at, " \t");
	return at + strspn(at, " \t");
}

bool maps_line_parse(char *text, struct maps_line *out)
{
	*out = (struct maps_line){ 0 };
	if (!take_number(&text, 16, "-", &out->start) || !take_number(&text, 16, " \t", &out->end))
		return false;
	text += strspn(text, " \t");
	memcpy(out->rights, text, strnlen(text, sizeof out->rights - 1));
	text = after_word(text);
	if (!take_number(&text, 16, " \t", &out->file_offset))
		return false;
	text = after_word(text + strspn(text, " \t")); /* The device. */
	if (!take_number(&text, 10, " \t\n", &out->inode))
		return false;
	out->path = text + strspn(text, " \t");
	out->path[strcspn(out->path, "\n")] = '\0';
	return true;
}
