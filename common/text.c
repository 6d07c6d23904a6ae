#include "common/text.h"

#include <stdio.h>
#include <string.h>

/* Returns the size of the character that starts `text`, or 0 if it is malformed. */
static size_t decode(const char *text, uint32_t *code)
{
	static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const uint8_t *bytes = (const uint8_t *)text;
	*code = bytes[0];
	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return 0;

	size_t size = 2 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
	*code &= 0x7f >> size;
	for (size_t i = 1; i < size; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (bytes[i] & 0x3f);
	}
	bool is_surrogate = *code >= 0xd800 && *code <= 0xdfff;
	return *code < smallest[size] || *code > 0x10ffff || is_surrogate ? 0 : size;
}

bool text_is_utf8(const char *text)
{
	while (*text) {
		uint32_t code;
		size_t size = decode(text, &code);
		if (!size)
			return false;
		text += size;
	}
	return true;
}

char *text_as_utf8(const char *text)
{
	static const char replacement[] = "\xef\xbf\xbd";
	char *copy = xcalloc(strlen(text) + 1, strlen(replacement)), *end = copy;
	while (*text) {
		uint32_t code;
		size_t size = decode(text, &code);
		end = size ? mempcpy(end, text, size) : stpcpy(end, replacement);
		text += MAX(size, 1);
	}
	return copy;
}

/* C1 controls, line separators, and the marks that reorder the text around them. */
static bool is_wide_control(uint32_t code)
{
	return (code >= 0x80 && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

char *text_for_terminal(const char *text)
{
	char *copy = xcalloc(strlen(text) + 1, strlen("\\xff")), *end = copy;
	while (*text) {
		uint32_t code;
		size_t size = decode(text, &code);
		if (!size || code < ' ' || code == 0x7f)
			end += sprintf(end, "\\x%02x", (uint8_t)*text);
		else if (is_wide_control(code))
			end += sprintf(end, "\\u%04x", code);
		else
			end = mempcpy(end, text, size);
		text += MAX(size, 1);
	}
	return copy;
}

char *text_without_tabs(const char *text)
{
	enum { TAB_STOP = 4 };
	char *copy = xcalloc(strlen(text) + 1, TAB_STOP), *end = copy;
	for (; *text; text++) {
		size_t count = *text == '\t' ? TAB_STOP - (end - copy) % TAB_STOP : 1;
		memset(end, *text == '\t' ? ' ' : *text, count);
		end += count;
	}
	return copy;
}

const char *text_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

bool text_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);
	return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}
