#include "sampler/instrument/imports.h"

#include "common/comma_list.h"
#include "common/module_glob.h"
#include "common/numbers.h"
#include "sampler/instrument/call_code.h"
#include "sampler/instrument/call_paths.h"
#include "sampler/instrument/import_calls.h"
#include "sampler/instrument/plt_stubs.h"
#include "sampler/instrument/redirect.h"
#include "sampler/modules/dynamic.h"
#include "sampler/modules/module_record.h"
#include "sampler/sys/environment.h"
#include "sampler/sys/glibc.h"
#include "sampler/sys/own_memory.h"

#include <errno.h>
#include <fnmatch.h>
#include <locale.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

enum { MAX_OBJECTS = 2048 };

struct object {
	uint64_t fingerprint;
	struct dl_phdr_info info;
	struct dynamic dynamic;
	const struct code_range *code;
	bool is_caller, is_callee; /* Whether SLEEPY_IMPORTS or SLEEPY_CALLERS_OF names it. */
	bool is_new, is_seen;
	struct redirection redirection;
};

struct scan {
	char imports[CALL_PATTERN_BYTES], callers_of[CALL_PATTERN_BYTES], glob[CALL_PATTERN_BYTES];
	unsigned long long loads;
	size_t count;
	struct object objects[MAX_OBJECTS]; /* In the loader's order. */
};

static struct scan *scan;

/* These look at their return address, or wrap code whose time is not theirs. */
static const char *const untimed[] = {
	"dl*open",	 "dlsym",    "dlvsym",	  "dl_iterate_phdr", "backtrace",
	"_Unwind_*",	 "unw_*",    "_U[Lx]*",	  "*getcontext",     "__libc_start_main",
	"__sanitizer_*", "__?san_*", "__ubsan_*",
};
/* At these, frames are abandoned, or have just been. */
static const char *const jumps[] = { "*longjmp", "__longjmp_chk", "__cxa_begin_catch" };
/* These are no calls of the program's, but a compiler's. */
static const char *const untouched[] = { "__cyg_profile_func_*", "mcount", "_mcount", "__fentry__",
					 "__tls_get_addr" };

static bool is_among(const char *name, const char *const *globs, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (fnmatch(globs[i], name, 0) == 0)
			return true;
	return false;
}

#define IS_AMONG(name, globs) is_among(name, globs, COUNT_OF(globs))

bool imports_set_up(struct error *err)
{
	scan = own_map(sizeof *scan, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
	if (!scan)
		return error_set(err, "there is no memory for counting calls");
	return environment_copy("SLEEPY_IMPORTS", scan->imports, CALL_PATTERN_BYTES, err) &&
	       environment_copy("SLEEPY_CALLERS_OF", scan->callers_of, CALL_PATTERN_BYTES, err);
}

static bool is_named_in(const char *globs, const struct object *object)
{
	bool is_program = !object->info.dlpi_name[0];
	while (comma_list_take(&globs, scan->glob))
		if (module_glob_matches(scan->glob, modules_path(object->code)) ||
		    (is_program && module_glob_matches(scan->glob, program_invocation_name)))
			return true;
	return false;
}

static const struct code_range *code_of(const struct dl_phdr_info *info)
{
	for (size_t i = 0; i < info->dlpi_phnum; i++)
		if (info->dlpi_phdr[i].p_type == PT_LOAD && info->dlpi_phdr[i].p_flags & PF_X)
			return modules_find(info->dlpi_addr + info->dlpi_phdr[i].p_vaddr);
	return NULL;
}

static bool is_the_systems(const struct code_range *code)
{
	return code == modules_find((uintptr_t)imports_scan) || code->bias == _r_debug.r_ldbase ||
	       code == modules_find(getauxval(AT_SYSINFO_EHDR));
}

static int list_object(struct dl_phdr_info *info, size_t size, void *unused)
{
	(void)size, (void)unused;
	uint64_t fingerprint = module_fingerprint(&(struct loaded_object){
		info->dlpi_addr, info->dlpi_name, info->dlpi_phdr, info->dlpi_phnum });
	for (struct object *known = scan->objects; known < scan->objects + scan->count; known++) {
		if (known->fingerprint == fingerprint && redirection_holds(&known->redirection)) {
			known->is_seen = true;
			return 0;
		}
	}
	struct object object = { .fingerprint = fingerprint,
				 .info = *info,
				 .code = code_of(info),
				 .is_new = true,
				 .is_seen = true };
	if (!object.code || is_the_systems(object.code) || !dynamic_read(info, &object.dynamic) ||
	    scan->count == MAX_OBJECTS)
		return 0;
	object.is_caller = is_named_in(scan->imports, &object);
	object.is_callee = is_named_in(scan->callers_of, &object);
	scan->objects[scan->count++] = object;
	return 0;
}

static void drop_unloaded(void)
{
	size_t kept = 0;
	for (size_t i = 0; i < scan->count; i++) {
		if (!scan->objects[i].is_seen) {
			redirection_close(&scan->objects[i].redirection);
			continue;
		}
		scan->objects[i].is_seen = false;
		scan->objects[kept++] = scan->objects[i];
	}
	scan->count = kept;
}

struct definition {
	const struct object *object; /* NULL if no module has one yet. */
	const ElfW(Sym) * symbol;
};

/* Which module a call is said to go to; where it does go is up to the loader. A slot that is bound
 * already shows it. Otherwise libraries that came with the program precede a plugin's own. */
static struct definition find_definition(const struct object *caller, const char *name,
					 uintptr_t bound_to)
{
	struct definition first = { NULL, NULL };
	const struct code_range *bound_in = modules_find(bound_to);
	for (const struct object *object = scan->objects; object < scan->objects + scan->count;
	     object++) {
		bool is_better = !first.object ||
				 (object == caller ? !modules_is_permanent(first.object->code)
						   : object->code == bound_in);
		const ElfW(Sym) *symbol = is_better ? dynamic_find(&object->dynamic, name) : NULL;
		if (symbol)
			first = (struct definition){ object, symbol };
	}
	return first;
}

/* 0 if calls through this slot are left alone, and if there is no room. */
static uint32_t probe_for_slot(const struct object *caller, const uintptr_t *slot, const char *name,
			       bool watches_jumps)
{
	bool is_jump = watches_jumps && IS_AMONG(name, jumps);
	if (!is_jump && !caller->is_caller && !*scan->callers_of)
		return 0;
	struct definition callee = find_definition(caller, name, *slot);
	bool is_counted = callee.object != caller && !IS_AMONG(name, untouched) &&
			  (caller->is_caller || (callee.object && callee.object->is_callee));
	bool is_data = callee.symbol && (ELF64_ST_TYPE(callee.symbol->st_info) == STT_OBJECT ||
					 ELF64_ST_TYPE(callee.symbol->st_info) == STT_TLS);
	if (!*slot || is_data || !(is_counted || is_jump))
		return 0;
	enum probe_kind kind = !is_counted					  ? PROBE_WATCHED
			       : IS_AMONG(name, jumps) || IS_AMONG(name, untimed) ? PROBE_UNTIMED
										  : PROBE_TIMED;
	return probe_for_import(slot, name, kind, caller->code->start,
				callee.object && callee.symbol
					? callee.object->dynamic.bias + callee.symbol->st_value
					: (uintptr_t)slot);
}

struct slots {
	const struct dynamic *dynamic;
	size_t table, index;
	const uintptr_t *slot;
	const char *name;
	uintptr_t plt_stub; /* See sampler/instrument/plt_stubs.h; 0 for none. */
};

static bool next_slot(struct slots *slots)
{
	const struct dynamic *dynamic = slots->dynamic;
	for (; slots->table < COUNT_OF(dynamic->relocations); slots->table++, slots->index = 0) {
		const struct relocations *table = &dynamic->relocations[slots->table];
		while (table->items && slots->index < table->count) {
			const ElfW(Rela) *item = &table->items[slots->index++];
			if (!relocation_fills_slot(ELF64_R_TYPE(item->r_info)))
				continue;
			slots->slot = (const uintptr_t *)(dynamic->bias + item->r_offset);
			const ElfW(Sym) *symbol = &dynamic->symbols[ELF64_R_SYM(item->r_info)];
			slots->name = dynamic->strings + symbol->st_name;
			slots->plt_stub = symbol->st_shndx == SHN_UNDEF && symbol->st_value
						  ? dynamic->bias + symbol->st_value
						  : 0;
			return true;
		}
	}
	return false;
}

static void warn_once(bool *warned, const char *text)
{
	if (!*warned)
		connection_warn(text);
	*warned = true;
}

static void note_plt_stub(const struct object *program, const struct slots *slots)
{
	struct definition callee = find_definition(program, slots->name, *slots->slot);
	if (callee.object && callee.symbol && ELF64_ST_TYPE(callee.symbol->st_info) == STT_FUNC)
		plt_stub_add(slots->plt_stub,
			     callee.object->dynamic.bias + callee.symbol->st_value);
}

static void redirect_calls_of(struct object *object)
{
	static bool warned_of_room, warned_of_refusal;
	uintptr_t first = UINTPTR_MAX, last = 0;
	bool watches_jumps = counting.header.modes & CALL_MODE_IMPORTS;
	for (struct slots slots = { .dynamic = &object->dynamic }; next_slot(&slots);) {
		first = MIN(first, (uintptr_t)slots.slot);
		last = MAX(last, (uintptr_t)slots.slot);
		watches_jumps |= strcmp(slots.name, "__cyg_profile_func_enter") == 0;
		if (slots.plt_stub)
			note_plt_stub(object, &slots);
	}
	struct redirection *redirection = &object->redirection;
	for (struct slots slots = { .dynamic = &object->dynamic }; next_slot(&slots);) {
		uint32_t probe = probe_for_slot(object, slots.slot, slots.name, watches_jumps);
		if (!probe)
			continue;
		counting.own->probes[probe].only_from = slots.plt_stub ? object->code : NULL;
		const void *entry = import_entry_for(probe);
		if (entry && !redirection->targets)
			redirection_open(redirection, &object->info, first, last);
		if (entry && redirection->targets)
			redirection->targets[slots.slot - (const uintptr_t *)first] = entry;
		else
			warn_once(&warned_of_room, "there was no room to count all of its imports");
	}
	if (redirection->targets && !redirection_apply(redirection, &object->info) &&
	    counting.header.modes & CALL_MODE_IMPORTS)
		warn_once(&warned_of_refusal, "the system forbids changing its code in memory, so "
					      "some library calls were not counted");
}

/* Nothing can be unloaded while the loader is calling back. */
static int scan_all(struct dl_phdr_info *first, size_t size, void *unused)
{
	(void)size, (void)unused;
	if (first->dlpi_adds == scan->loads)
		return 1;
	scan->loads = first->dlpi_adds;
	dl_iterate_phdr(list_object, NULL);
	drop_unloaded();
	for (size_t i = 0; i < scan->count; i++) {
		if (scan->objects[i].is_new)
			redirect_calls_of(&scan->objects[i]);
		scan->objects[i].is_new = false;
	}
	return 1;
}

void imports_scan(void)
{
	/* In other locales fnmatch allocates, and takes a lock that iconv holds as it loads a
	 * plugin. */
	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), programs = uselocale(plain);
	dl_iterate_phdr(scan_all, NULL);
	uselocale(programs);
	freelocale(plain);
}
