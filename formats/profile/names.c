#include "formats/profile/names.h"

#include "common/clone_suffix.h"
#include "common/text.h"
#include "formats/profile/address.h"

#include <ctype.h>
#include <string.h>

static bool is_word_character(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

/* The length of a name such as `operator<<` or `operator new[]` at `at`, or 0. Their brackets and
 * spaces enclose and divide nothing. */
static size_t operator_length(const char *name, const char *at)
{
	if (*at != 'o' || !text_starts_with(at, "operator") ||
	    (at > name && is_word_character(at[-1])))
		return 0;
	const char *end = at + strlen("operator");
	if (text_starts_with(end, "()") || text_starts_with(end, "[]"))
		return end + 2 - at;
	if (*end == ' ')
		return end + strcspn(end, "(<") - at;
	size_t symbols = strspn(end, "+-*/%^&|~!=<>,");
	if (symbols > 1 && end[symbols - 1] == '<' && is_word_character(end[symbols]))
		symbols--; /* That one opens template arguments. */
	return symbols ? end + symbols - at : 0;
}

/* Steps over one character, operator or pair of brackets with all that it encloses. */
static const char *step(const char *name, const char *at)
{
	size_t depth = 0;
	do {
		size_t length = operator_length(name, at);
		if (text_starts_with(at, "->"))
			length = 2;
		else if (strchr("<([{", *at))
			depth++;
		else if (depth && strchr(">)]}", *at))
			depth--;
		at += MAX(length, 1);
	} while (depth && *at);
	return at;
}

const char *name_after_scope(const char *name)
{
	for (const char *at = name; *at; at = step(name, at))
		if (text_starts_with(at, "::"))
			return at + 2;
	return NULL;
}

/* What follows names a copy, a region or a numbered part of the function before it. */
static bool ends_name(const char *dot)
{
	return isdigit((unsigned char)dot[1]) || text_starts_with(dot, "._omp_fn.") ||
	       clone_suffix_end(dot);
}

/* Rust's `<Type as Trait>` and Go's `(*Type)` stand for the type. */
static char *put_enclosed_type(char *out, const char *open, const char *end)
{
	const char *type = open + 1 + strspn(open + 1, "*&");
	if (text_starts_with(type, "mut ") || text_starts_with(type, "dyn "))
		type += strlen("mut ");
	size_t length = type < end ? MIN(strcspn(type, " <>[)"), (size_t)(end - type)) : 0;
	return mempcpy(out, type, length);
}

char *name_plain(const char *name)
{
	if (is_address_name(name))
		return xstrdup(name);
	char *plain = xcalloc(strlen(name) + 1, strlen("::")), *out = plain;
	bool has_dotted_scopes = !strstr(name, "::"), after_parameters = false;
	for (const char *at = name, *next; *at; at = next) {
		next = step(name, at);
		bool starts_part = out == plain || out[-1] == ':';
		bool is_scope = *next == ':' || *next == '.';
		if (*at == '.' && ends_name(at))
			break;
		if (*at == '.' && has_dotted_scopes) {
			out = stpcpy(out, "::");
		} else if (text_starts_with(at, "(anonymous namespace)::")) {
			next += strlen("::");
		} else if (starts_part && is_scope && (*at == '<' || text_starts_with(at, "(*"))) {
			out = put_enclosed_type(out, at, next);
		} else if (!starts_part && strchr("<([", *at)) {
			after_parameters |= *at == '(';
		} else if (*at == ' ' && after_parameters) {
			next = at + strcspn(at, ":"); /* A qualifier, such as const. */
		} else if (*at == ' ' && !has_dotted_scopes && *next != '<') {
			out = plain; /* That was the return type. */
		} else {
			out = mempcpy(out, at, next - at);
		}
	}
	*out = '\0';
	return plain;
}

static bool is_unnamed_scope(const char *part)
{
	return *part == '{' || *part == '<' || *part == '\'' || text_starts_with(part, "$_") ||
	       text_starts_with(part, "(anonymous");
}

char *name_class(const char *name)
{
	char *plain = name_plain(name);
	size_t length = 0;
	for (const char *part = plain; (part = name_after_scope(part)) && !is_unnamed_scope(part);)
		length = part - strlen("::") - plain;
	plain[length] = '\0';
	return plain;
}

char *name_without_templates(const char *name)
{
	char *shorter = xcalloc(strlen(name) + 1, 1), *out = shorter;
	for (const char *at = name, *next; *at; at = next) {
		next = step(name, at);
		bool is_template =
			*at == '<' && at > name && !strchr(":.", at[-1]) && next - at > 2;
		out = is_template ? stpcpy(out, "<>") : mempcpy(out, at, next - at);
	}
	return shorter;
}

char *name_shortened(const char *name)
{
	const char *slash = memrchr(name, '/', strcspn(name, "<([: "));
	return name_without_templates(slash && strchr(slash, '.') ? slash + 1 : name);
}
