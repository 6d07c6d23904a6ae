#include "report/html/values.h"

#include "common/cleanup.h"
#include "common/memory.h"
#include "common/text.h"
#include "formats/profile/names.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

enum { LONG_NAME = 64 };

json_t *page_text(const char *text)
{
	AUTO_FREE char *shown = text_for_terminal(text);
	return json_string(shown);
}

json_t *page_format(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = xvasprintf(format, arguments);
	va_end(arguments);
	return page_text(text);
}

json_t *page_brief_name(const char *name)
{
	AUTO_FREE char *shorter = strlen(name) > LONG_NAME ? name_without_templates(name) : NULL;
	return page_text(shorter ?: name);
}

json_t *page_real(double number)
{
	return isfinite(number) ? json_real(number) : json_null();
}
