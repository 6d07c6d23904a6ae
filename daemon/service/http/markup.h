/* daemon/service/http/markup.h: anybody's text, links and times in the service's pages. */
#pragma once
#include "daemon/service/http/query.h"

#include <stdio.h>

void print_escaped(FILE *out, const char *text);
void print_text(FILE *out, const char *text); /* Also spells out control characters. */
/* To `route`, with the arguments of `to`. The first leaves the element open. */
void open_link(FILE *out, const char *route, const struct window_query *to);
void print_link(FILE *out, const char *route, const struct window_query *to, const char *text);
void print_time(FILE *out, const char *layout, int64_t unix_ns); /* In UTC. */
