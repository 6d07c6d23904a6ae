/* The table behind <safe-ctype.h>, which demangle.c and libiberty's Rust demangler use. libiberty's
 * own is under the LGPL without the demanglers' permission to link it statically, so this one keeps
 * it out. It is weak, and gives way should another libiberty bring that object in anyway. */
#include "symbolize/names/libiberty.h"

#ifdef SAFE_CTYPE_H
enum {
	BREAK = _sch_iscntrl | _sch_isspace | _sch_isvsp,
	GAP = _sch_isspace | _sch_isnvsp,
	MARK = _sch_isprint | _sch_ispunct,
	LETTER = _sch_isprint | _sch_isidst,
};

__attribute__((weak)) const unsigned short _sch_istable[256] = {
	['\0'] = _sch_iscntrl | _sch_isnvsp,
	['\1' ... '\b'] = _sch_iscntrl,
	['\t'] = GAP | _sch_iscntrl | _sch_isblank,
	['\n'] = BREAK,
	['\v' ... '\f'] = GAP | _sch_iscntrl,
	['\r'] = BREAK,
	['\r' + 1 ... ' ' - 1] = _sch_iscntrl,
	[' '] = GAP | _sch_isprint | _sch_isblank,
	['!' ... '/'] = MARK,
	['0' ... '9'] = _sch_isprint | _sch_isdigit | _sch_isxdigit,
	[':' ... '@'] = MARK,
	['A' ... 'F'] = LETTER | _sch_isupper | _sch_isxdigit,
	['G' ... 'Z'] = LETTER | _sch_isupper,
	['[' ... '^'] = MARK,
	['_'] = MARK | _sch_isidst,
	['`'] = MARK,
	['a' ... 'f'] = LETTER | _sch_islower | _sch_isxdigit,
	['g' ... 'z'] = LETTER | _sch_islower,
	['{' ... '~'] = MARK,
	['~' + 1] = _sch_iscntrl,
};
#endif
