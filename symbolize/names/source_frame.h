/* symbolize/names/source_frame.h: what a lookup tells of one function at an address. */
#pragma once

/* Strings are borrowed until module_close(), and NULL if unknown. */
struct source_frame {
	const char *function;	  /* Demangled and qualified, without a parameter list. */
	const char *signature;	  /* The same with its parameters: tells overloads apart. */
	const char *linkage_name; /* As mangled, if it differs from `function`. */
	const char *file;	  /* Absolute where the debug information allows. */
	unsigned line;		  /* 0 if unknown. */
	unsigned start_line;	  /* Where the function is declared; 0 if unknown. */
};
