/* formats/other/json_text.h: for writers of JSON. jansson writes their strings and small objects.
 * The lists, which are most of a file, are printed as they come: as a tree of values they would
 * take forty times the memory. */
#pragma once
#include <jansson.h>
#include <stdio.h>

/* Takes the value. */
static inline void json_print(json_t *value, FILE *out)
{
	json_dumpf(value, out, JSON_COMPACT | JSON_ENCODE_ANY);
	json_decref(value);
}

static inline void json_print_string(const char *text, FILE *out)
{
	json_print(json_string(text), out);
}
