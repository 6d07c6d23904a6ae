/* report/html/values.h: text and numbers as the page's JSON holds them. */
#pragma once
#include "common/error.h"

#include <jansson.h>

/* A string that shows control characters rather than obeys them. */
json_t *page_text(const char *text);
PRINTF_LIKE(1) json_t *page_format(const char *format, ...);
/* A function's name; a long one loses its template arguments. */
json_t *page_brief_name(const char *name);
/* NAN becomes null. */
json_t *page_real(double number);
