/* libunwind keeps its decoded rows opaque. So each row is applied to made-up registers, with values
 * that lie far apart, and to memory that answers every read with another such value. The caller's
 * registers then show where each one came from. */
#include "unwind/cfi.h"

#include "common/numbers.h"
#include "unwind/registers.h"

#include <libunwind.h>
#include <stddef.h>
#include <string.h>

/* Exported for remote unwinders, but declared in no installed header. */
int UNW_OBJ(dwarf_search_unwind_table)(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table,
				       unw_proc_info_t *info, int need_unwind_info, void *context);

enum {
	ORIGIN_SHIFT = 40, /* Above every ELF address and frame size. */
	MAX_LOADS = 48,
	MAX_TABLE_READS = 1 << 22,
	MAX_ROW_READS = 1 << 12, /* A damaged expression may loop... */
	MAX_MISSES = 256,	 /* ...and a damaged length may lead past the end of the file. */
	PLT_STUB = 16,
	WORD = sizeof(uint64_t),
};

/* libunwind searches an index. It gets one of a single entry, at this made-up address. */
#define INDEX_ADDRESS ((UINT64_C(1) << ORIGIN_SHIFT) - WORD)

struct query {
	struct elf_image *file; /* May be NULL if the entry has its bytes. */
	const struct frame_entry *entry;
	row_receiver *receive;
	void *context;
	uint64_t wanted_start, wanted_end;
	bool checks_rows, has_read_file;
	uint64_t pc;
	long reads_left, misses;
	unsigned load_count;
	uint64_t loads[MAX_LOADS]; /* The made-up addresses that were read. */
};

/* A table whose one row is known. It keeps registers in registers, the return address too. */
enum { KNOWN_FUNCTION = 0x70, KNOWN_RETURN_COLUMN = 13, KNOWN_HOLDER = 12, KNOWN_FDE = 24 };
// clang-format off
static const uint8_t known_table[64] = {
	/* The CIE: length, id, version, no augmentation, alignments of code and data. */
	20, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0x78, KNOWN_RETURN_COLUMN,
	0x0c, DW_SP, WORD,	   /* DW_CFA_def_cfa */
	0x09, DW_BX, KNOWN_HOLDER, /* DW_CFA_register */
	/* The FDE: length, the way back to the CIE, the function and its size. */
	[KNOWN_FDE] = 20, [KNOWN_FDE + 4] = KNOWN_FDE + 4,
	[KNOWN_FDE + 8] = KNOWN_FUNCTION, [KNOWN_FDE + 16] = 1,
};
// clang-format on

/* Origins below REGISTER_COUNT are registers; the others are loads. */
struct value {
	uint64_t origin;
	int64_t offset;
};

static uint64_t made_up(uint64_t origin)
{
	return (origin + 2) << ORIGIN_SHIFT;
}

static struct value explain(uint64_t word)
{
	uint64_t origin = ((word + (UINT64_C(1) << (ORIGIN_SHIFT - 1))) >> ORIGIN_SHIFT) - 2;
	return (struct value){ origin, (int64_t)(word - made_up(origin)) };
}

/* If `word` is just what a load gave, finds the address that was read. */
static bool loaded_from(const struct query *query, uint64_t word, uint64_t *address)
{
	struct value value = explain(word);
	if (value.offset != 0 || value.origin - REGISTER_COUNT >= query->load_count)
		return false;
	*address = query->loads[value.origin - REGISTER_COUNT];
	return true;
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *word, int write,
			 void *context)
{
	(void)space;
	struct query *query = context;
	if (write || query->reads_left-- <= 0)
		return -UNW_EINVAL;
	const struct frame_entry *entry = query->entry;
	query->has_read_file |= !(address >> ORIGIN_SHIFT);
	if (address == INDEX_ADDRESS) {
		*word = (entry->table - entry->base) << 32 |
			(uint32_t)(entry->function - entry->base);
	} else if (address >> ORIGIN_SHIFT) {
		if (query->load_count == MAX_LOADS)
			return -UNW_EINVAL;
		query->loads[query->load_count] = address;
		*word = made_up(REGISTER_COUNT + query->load_count++);
	} else if (entry->bytes) {
		if (address >= entry->size)
			return -UNW_EINVAL;
		*word = 0;
		memcpy(word, entry->bytes + address, MIN(sizeof *word, entry->size - address));
	} else if (!elf_image_read(query->file, address, word, sizeof *word)) {
		/* A segment may end inside the word, and a personality routine's slot may be
		 * absent from the file. */
		if (++query->misses > MAX_MISSES)
			return -UNW_EINVAL;
		*word = 0;
		for (size_t i = 0; i < sizeof *word; i++)
			elf_image_read(query->file, address + i, (char *)word + i, 1);
	}
	return 0;
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *word, int write,
			   void *context)
{
	(void)space;
	const struct query *query = context;
	if (write || number < 0 || number > UNW_X86_64_RIP)
		return -UNW_EBADREG;
	*word = number == UNW_X86_64_RIP ? query->pc : made_up(number);
	return 0;
}

static int find_function(unw_addr_space_t space, unw_word_t pc, unw_proc_info_t *info,
			 int need_unwind_info, void *context)
{
	const struct query *query = context;
	unw_dyn_info_t one_entry = { .end_ip = UINT64_MAX,
				     .format = UNW_INFO_FORMAT_REMOTE_TABLE,
				     .u.rti = { .segbase = query->entry->base,
						.table_data = INDEX_ADDRESS,
						.table_len = 1 } };
	return UNW_OBJ(dwarf_search_unwind_table)(space, pc, &one_entry, info, need_unwind_info,
						  context);
}

static void release_function(unw_addr_space_t space, unw_proc_info_t *info, void *context)
{
	(void)space, (void)info, (void)context;
}

static int no_dynamic_tables(unw_addr_space_t space, unw_word_t *list, void *context)
{
	(void)space, (void)context;
	*list = 0;
	return -UNW_ENOINFO;
}

static unw_addr_space_t address_space(void)
{
	static unw_accessors_t accessors = { .find_proc_info = find_function,
					     .put_unwind_info = release_function,
					     .get_dyn_info_list_addr = no_dynamic_tables,
					     .access_mem = access_memory,
					     .access_reg = access_register };
	static unw_addr_space_t space;
	if (!space)
		space = unw_create_addr_space(&accessors, 0);
	return space;
}

static int16_t find_slot(const struct query *query, unw_cursor_t *caller, unsigned number,
			 uint64_t base, bool *from_bp)
{
	uint64_t word, address;
	*from_bp = false;
	if (unw_get_reg(caller, (int)number, &word) < 0)
		return SLOT_LOST;
	if (word == made_up(number))
		return SLOT_UNCHANGED;
	if (!loaded_from(query, word, &address))
		return SLOT_LOST;
	*from_bp = explain(address).origin != explain(base).origin;
	int64_t slot = (int64_t)(address - (*from_bp ? made_up(DW_BP) : base));
	return slot > SLOT_LOST && slot < SLOT_UNCHANGED ? (int16_t)slot : SLOT_LOST;
}

static bool describe_base(const struct query *query, uint64_t base, struct rule *rule)
{
	struct value value = explain(base);
	uint64_t address;
	rule->kind = RULE_OFFSET;
	if (value.offset >= 0 && value.offset <= UINT8_MAX &&
	    loaded_from(query, base - value.offset, &address)) {
		rule->kind = RULE_LOAD;
		rule->extra = value.offset;
		value = explain(address);
	}
	rule->base = value.origin;
	rule->offset = (int32_t)value.offset;
	return value.origin < REGISTER_COUNT && value.offset == rule->offset;
}

static struct rule apply_row(struct query *query, void *row, uint64_t pc)
{
	const struct rule unsupported = { .kind = RULE_UNSUPPORTED };
	unw_cursor_t caller;
	uint64_t base, return_address, slot = 0;
	query->pc = pc;
	query->load_count = 0;
	if (unw_init_remote(&caller, address_space(), query) < 0 ||
	    unw_apply_reg_state(&caller, row) < 0 || unw_get_reg(&caller, UNW_REG_SP, &base) < 0 ||
	    unw_get_reg(&caller, UNW_REG_IP, &return_address) < 0)
		return unsupported;
	if (return_address == 0)
		return (struct rule){ .kind = RULE_ROOT };

	struct rule rule = { 0 };
	struct value returned = explain(return_address);
	if (!describe_base(query, base, &rule))
		return unsupported;
	if (loaded_from(query, return_address, &slot) &&
	    slot == made_up(DW_SP) + offsetof(ucontext_t, uc_mcontext.gregs[REG_RIP]) &&
	    rule.kind == RULE_LOAD)
		return (struct rule){ .kind = RULE_SIGNAL };
	if (returned.origin < REGISTER_COUNT && returned.offset == 0 && rule.kind == RULE_OFFSET) {
		rule.kind = RULE_IN_REGISTER;
		rule.extra = returned.origin;
	} else if (slot != base - WORD) {
		return unsupported;
	}

	bool bp_from_bp, bx_from_bp;
	rule.bp_slot = find_slot(query, &caller, DW_BP, base, &bp_from_bp);
	rule.bx_slot = find_slot(query, &caller, DW_BX, base, &bx_from_bp);
	rule.flags = (bp_from_bp ? RULE_BP_FROM_BP : 0) | (bx_from_bp ? RULE_BX_FROM_BP : 0);
	return rule;
}

/* One row covers a whole PLT, with an expression that looks at the PC's place in its stub. */
static void recognise_plt(struct query *query, void *row, uint64_t start, struct rule *rule)
{
	if (rule->kind != RULE_OFFSET || rule->base != DW_SP || rule->offset != WORD ||
	    start % PLT_STUB)
		return;
	for (int byte = PLT_STUB - 1;
	     byte > 0 && apply_row(query, row, start + byte).offset == 2 * WORD; byte--) {
		rule->kind = RULE_PLT;
		rule->extra = byte;
	}
}

static struct query start_query(struct elf_image *file, const struct frame_entry *entry)
{
	return (struct query){
		.file = file, .entry = entry, .pc = entry->function, .reads_left = MAX_TABLE_READS
	};
}

/* libunwind 1.6 uses a row's register numbers as indexes, unchecked, so a damaged table must be
 * stopped before it is applied. This is how that version lays a row out. */
enum { COLUMNS = UNW_X86_64_RIP + 1, CFA_COLUMNS = 2, SAVED_IN_REGISTER = 3 };
struct row_layout {
	unw_word_t return_column;
	char kinds[COLUMNS + CFA_COLUMNS];
	unw_word_t values[COLUMNS + CFA_COLUMNS];
};

static int compare_with_known_row(void *agrees, void *row, size_t size, unw_word_t start,
				  unw_word_t end)
{
	(void)start, (void)end;
	const struct row_layout *seen = row;
	*(bool *)agrees = size == sizeof *seen && seen->return_column == KNOWN_RETURN_COLUMN &&
			  seen->kinds[DW_BX] == SAVED_IN_REGISTER &&
			  seen->kinds[DW_BP] != SAVED_IN_REGISTER &&
			  seen->values[DW_BX] == KNOWN_HOLDER;
	return 0;
}

bool cfi_knows_row_layout(void)
{
	static bool tried, agrees;
	if (!tried) {
		tried = true;
		const struct frame_entry entry = { .table = KNOWN_FDE,
						   .function = KNOWN_FUNCTION,
						   .bytes = known_table,
						   .size = sizeof known_table };
		struct query query = start_query(NULL, &entry);
		unw_cursor_t cursor;
		if (unw_init_remote(&cursor, address_space(), &query) == 0)
			unw_reg_states_iterate(&cursor, compare_with_known_row, &agrees);
	}
	return agrees;
}

static bool names_unknown_register(const struct row_layout *row)
{
	for (size_t i = 0; i < COLUMNS; i++)
		if (row->kinds[i] == SAVED_IN_REGISTER && row->values[i] >= COLUMNS)
			return true;
	return row->return_column >= COLUMNS;
}

/* A few hundred rows make up nearly all of any table. One that read nothing of the file holds no
 * expression, so it means the same wherever it stands. */
static struct rule rule_of_row(struct query *query, void *row, size_t size, uint64_t start,
			       uint64_t end)
{
	enum { KEPT_ROWS = 512, LARGEST_ROW = 256 };
	static struct kept_row {
		size_t size;
		struct rule rule;
		uint64_t words[LARGEST_ROW / WORD];
	} kept[KEPT_ROWS];
	uint64_t hash = 0, word;
	for (size_t at = 0; at + WORD <= size; at += WORD)
		hash = (hash + *(uint64_t *)memcpy(&word, (char *)row + at, WORD)) * 0x100000001b3;
	struct kept_row *place = &kept[scramble(hash) % KEPT_ROWS];
	if (size && place->size == size && memcmp(place->words, row, size) == 0)
		return place->rule;

	query->has_read_file = false;
	struct rule rule = { .kind = RULE_UNSUPPORTED };
	if (!query->checks_rows || !names_unknown_register(row))
		rule = apply_row(query, row, start);
	if (query->has_read_file && end - start >= PLT_STUB)
		recognise_plt(query, row, start, &rule);
	if (!query->has_read_file && rule.kind != RULE_UNSUPPORTED && size <= sizeof place->words) {
		place->size = size;
		place->rule = rule;
		memcpy(place->words, row, size);
	}
	return rule;
}

static int take_row(void *context, void *row, size_t size, unw_word_t start, unw_word_t end)
{
	struct query *query = context;
	if (start >= query->wanted_end)
		return -UNW_ESTOPUNWIND;
	if (start < end && end > query->wanted_start) {
		long reads_left = query->reads_left;
		query->reads_left = MAX_ROW_READS;
		struct rule rule = rule_of_row(query, row, size, start, end);
		query->reads_left = query->reads_left > 0 ? reads_left : 0;
		query->receive(query->context, start, end, &rule);
	}
	return 0;
}

void cfi_read_function(struct elf_image *file, const struct frame_entry *entry, uint64_t start,
		       uint64_t end, row_receiver *receive, void *context)
{
	struct query query = start_query(file, entry);
	query.wanted_start = start;
	query.wanted_end = end;
	query.checks_rows = cfi_knows_row_layout();
	query.receive = receive;
	query.context = context;
	unw_cursor_t cursor;
	if (unw_init_remote(&cursor, address_space(), &query) == 0)
		unw_reg_states_iterate(&cursor, take_row, &query);
}

uint64_t cfi_read_function_end(struct elf_image *file, const struct frame_entry *entry)
{
	struct query query = start_query(file, entry);
	unw_proc_info_t info = { 0 };
	return find_function(address_space(), entry->function, &info, 0, &query) == 0 ? info.end_ip
										      : 0;
}
