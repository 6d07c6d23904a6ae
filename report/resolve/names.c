#include "report/resolve/names.h"

#include "common/cleanup.h"
#include "common/text.h"
#include "symbolize/names/demangle.h"

#include <string.h>

/* How many characters at `text` spell an operator whose sign could be taken for a bracket. */
static size_t operator_length(const char *text)
{
	static const char word[] = "operator";
	if (!text_starts_with(text, word))
		return 0;
	return strlen(word) + strspn(text + strlen(word), "<>=-");
}

/* Takes out every balanced pair of these brackets, with what it holds. */
static void drop_bracketed(char *name, char open, char close, bool keeps_operators)
{
	char *out = name;
	const char *in = name, *opened = NULL;
	for (int depth = 0; *in && (depth || *in != close);) {
		size_t length = keeps_operators ? operator_length(in) : 0;
		if (!length && *in == open && depth++ == 0)
			opened = in;
		if (!depth)
			out = (char *)memmove(out, in, MAX(length, 1)) + MAX(length, 1);
		if (!length && *in == close && --depth == 0)
			opened = NULL;
		in += MAX(length, 1);
	}
	const char *rest = opened ? opened : in;
	memmove(out, rest, strlen(rest) + 1);
}

static bool is_rust(const char *symbol)
{
	enum { HASH_DIGITS = 16 };
	for (const char *hash = symbol; (hash = strstr(hash, "17h")); hash++)
		if (strspn(hash + strlen("17h"), "0123456789abcdef") == HASH_DIGITS)
			return true;
	return text_starts_with(symbol, "_R");
}

static char *demangled(const char *symbol)
{
	AUTO(function_name_free) struct function_name name = demangle(symbol);
	if (!name.linkage_name)
		return NULL;
	if (!is_rust(symbol))
		drop_bracketed(name.function, '<', '>', true);
	/* The space of `operator<< <T>`. */
	if (text_ends_with(name.function, " "))
		name.function[strlen(name.function) - 1] = '\0';
	return TAKE(name.function);
}

/* Java's `Class.<init>` and Go's `pkg.(*Type[...]).Method` only resemble C++. */
static bool reads_as_cxx(const char *name)
{
	return (strpbrk(name, "<>[]") || strstr(name, "::")) && !strstr(name, ".<") &&
	       !strstr(name, "]).");
}

char *simplified_name(const struct function *function)
{
	bool is_symbol = function->name == function->linkage_name;
	if (is_mangled(function->name) && (is_symbol || !*function->linkage_name))
		return demangled(function->name);
	if (!is_symbol || !reads_as_cxx(function->name))
		return NULL;
	AUTO_FREE char *name = xstrdup(function->name);
	drop_bracketed(name, '(', ')', false);
	drop_bracketed(name, '<', '>', false);
	return *name && strcmp(name, function->name) != 0 ? TAKE(name) : NULL;
}
