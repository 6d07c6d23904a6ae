#include "symbolize/names/demangle.h"
#include "common/cleanup.h"
#include "common/clone_suffix.h"
#include "common/memory.h"
#include "common/text.h"
#include "symbolize/names/libiberty.h"

#include <string.h>

#include <setjmp.h>

/* libiberty stops at 1,024 bytes, as it takes about 100 bytes of stack for each. */
enum { LONGEST_SYMBOL = 8 * 1024, LONGEST_NAME = 128 * 1024 };

bool is_mangled(const char *symbol)
{
	return text_starts_with(symbol, "_Z") ||
	       (text_starts_with(symbol, "_R") && ISUPPER(symbol[2]));
}

char *without_suffixes(const char *symbol)
{
	char *name = xstrndup(symbol, *symbol ? 1 + strcspn(symbol + 1, "@") : 0);
	for (char *dot = strchr(name, '.'); dot; dot = strchr(dot, '.')) {
		const char *end = dot == name ? NULL : clone_suffix_end(dot);
		if (end)
			memmove(dot, end, strlen(end) + 1);
		else
			dot++;
	}
	return name;
}

static const char *skip_parentheses(const char *open)
{
	int depth = 0;
	for (const char *c = open; *c; c++) {
		depth += (*c == '(') - (*c == ')');
		if (!depth)
			return c + 1;
	}
	return NULL;
}

/* If `open` starts the parameters of a lambda or of an enclosing function, returns their end. */
static const char *skip_inner_parameters(const char *open)
{
	static const char *const qualifiers[] = { " const", " volatile", " &&", " &" };
	const char *end = skip_parentheses(open);
	if (!end || text_starts_with(open, "(anonymous namespace)"))
		return NULL;
	for (size_t i = 0; i < COUNT_OF(qualifiers); i++)
		if (text_starts_with(end, qualifiers[i]))
			end += strlen(qualifiers[i]);
	return *end == '#' || text_starts_with(end, "::") ? end : NULL;
}

/* `f[abi:cxx11](int)::{lambda(char)#1}::operator()` becomes `f::{lambda#1}::operator()`. */
static void drop_inner_parameters_and_tags(char *name)
{
	char *out = name;
	for (const char *in = name; *in;) {
		const char *end = NULL;
		if (*in == '(' && out > name && out[-1] != ' ')
			end = skip_inner_parameters(in);
		else if (text_starts_with(in, "[abi:") && (end = strchr(in, ']')))
			end++;
		if (end)
			in = end;
		else
			*out++ = *in++;
	}
	*out = '\0';
}

struct bounded_text {
	char *text;
	size_t length;
	jmp_buf escape;
};

static void append_piece(const char *piece, size_t length, void *context)
{
	struct bounded_text *out = context;
	if (length > LONGEST_NAME - out->length)
		longjmp(out->escape, 1); /* This demangler has allocated nothing. */
	memcpy(out->text + out->length, piece, length);
	out->length += length;
}

/* A name refers back to its own parts, so its length may double with every few bytes. */
static char *demangle_within_bound(const char *symbol, int options)
{
	static char text[LONGEST_NAME];
	struct bounded_text out = { .text = text };
	if (setjmp(out.escape))
		return NULL;
	return cplus_demangle_v3_callback(symbol, options, append_piece, &out)
		       ? xstrndup(text, out.length)
		       : NULL;
}

static void demangle_cxx(const char *symbol, struct function_name *name)
{
	AUTO_FREE char *base = xstrndup(symbol, strcspn(symbol, "."));
	const char *suffix = skip_suffix_numbers(symbol + strlen(base));
	int options = DMGL_ANSI | (strlen(base) <= LONGEST_SYMBOL ? DMGL_NO_RECURSE_LIMIT : 0);
	AUTO_FREE char *function = demangle_within_bound(base, options);
	AUTO_FREE char *signature =
		demangle_within_bound(base, options | DMGL_PARAMS | DMGL_RET_DROP);
	if (!function)
		return;
	drop_inner_parameters_and_tags(function);
	/* A thunk's target is printed in full whatever the options. */
	size_t length = strlen(function);
	for (char *open = function; text_starts_with(base, "_ZT") && (open = strchr(open, '('));
	     open++) {
		const char *end = skip_parentheses(open);
		if (end && (!*end || !strcmp(end, " const")))
			length = open - function;
	}
	name->function = xasprintf("%.*s%s", (int)length, function, suffix);
	name->signature = xasprintf("%s%s", signature ?: function, suffix);
}

/* gfortran writes `__module_MOD_procedure`, with both names in lower case. */
static char *demangle_fortran(const char *symbol)
{
	const char *mark = text_starts_with(symbol, "__") ? strstr(symbol + 2, "_MOD_") : NULL;
	if (!mark || !ISLOWER(symbol[2]) || !mark[5])
		return NULL;
	return xasprintf("%.*s::%s", (int)(mark - symbol - 2), symbol + 2, mark + 5);
}

/* glibc puts this before the names by which it calls its own functions. */
static const char *without_internal_prefix(const char *name)
{
	static const char prefix[] = "__GI_";
	return text_starts_with(name, prefix) && name[strlen(prefix)] ? name + strlen(prefix)
								      : name;
}

struct function_name demangle(const char *symbol)
{
	AUTO_FREE char *plain = without_suffixes(symbol);
	/* Rust comes first, as its older symbols are also valid C++. */
	struct function_name name = { .function = is_mangled(plain) ? rust_demangle(plain, 0)
								    : demangle_fortran(plain) };
	if (!name.function && is_mangled(plain))
		demangle_cxx(plain, &name);
	if (name.function)
		name.linkage_name = TAKE(plain);
	else
		name.function = xstrdup(without_internal_prefix(plain));
	if (!name.signature)
		name.signature = xstrdup(name.function);
	return name;
}

void function_name_free(struct function_name *name)
{
	free(name->function);
	free(name->signature);
	free(name->linkage_name);
	*name = (struct function_name){ 0 };
}
