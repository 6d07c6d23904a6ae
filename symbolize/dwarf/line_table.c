#include "symbolize/dwarf/line_table.h"
#include "common/cleanup.h"
#include "symbolize/names/printable.h"
#include "symbolize/names/source_path.h"

bool line_table_read(struct line_table *table, Dwarf_Die *unit)
{
	if (!dwarf_hasattr(unit, DW_AT_stmt_list))
		return true;
	Dwarf_Half version;
	if (dwarf_getsrclines(unit, &table->rows, &table->row_count) != 0 ||
	    dwarf_getsrcfiles(unit, &table->files, &table->file_count) != 0 ||
	    dwarf_cu_info(unit->cu, &version, NULL, NULL, NULL, NULL, NULL, NULL) != 0) {
		*table = (struct line_table){ 0 };
		return false;
	}
	table->paths = xcalloc(table->file_count + 1, sizeof *table->paths);
	table->directory = die_string(unit, DW_AT_comp_dir);
	table->first_file = version < 5;
	return true;
}

void line_table_free(struct line_table *table)
{
	for (size_t i = 0; i < table->file_count; i++)
		free(table->paths[i]);
	free(table->paths);
}

const char *line_table_file(struct line_table *table, uint64_t index)
{
	if (index < table->first_file || index >= table->file_count)
		return NULL;
	const char *name = dwarf_filesrc(table->files, index, NULL, NULL);
	if (!table->paths[index] && is_printable(name))
		table->paths[index] = source_path(table->directory, name);
	return table->paths[index];
}

static uint64_t row_address(const struct line_table *table, size_t index)
{
	Dwarf_Addr address = 0;
	dwarf_lineaddr(dwarf_onesrcline(table->rows, index), &address);
	return address;
}

static bool row_ends_sequence(const struct line_table *table, size_t index)
{
	bool ends = true;
	dwarf_lineendsequence(dwarf_onesrcline(table->rows, index), &ends);
	return ends;
}

static size_t count_rows_up_to(const struct line_table *table, uint64_t elf_addr)
{
	size_t low = 0, high = table->row_count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (row_address(table, middle) <= elf_addr)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct source_line read_row(struct line_table *table, size_t index)
{
	Dwarf_Line *row = dwarf_onesrcline(table->rows, index);
	Dwarf_Files *files;
	size_t file;
	int line;
	if (row_ends_sequence(table, index) || dwarf_line_file(row, &files, &file) != 0 ||
	    dwarf_lineno(row, &line) != 0)
		return (struct source_line){ 0 };
	return (struct source_line){ line_table_file(table, file), MAX(line, 0) };
}

struct source_line line_table_find(struct line_table *table, uint64_t elf_addr, uint64_t *until)
{
	size_t count = count_rows_up_to(table, elf_addr);
	if (count < table->row_count)
		*until = MIN(*until, row_address(table, count));
	return count ? read_row(table, count - 1) : (struct source_line){ 0 };
}

/* Counting the ends would not do: libdw marks a unit's last row as one, whatever it is. */
bool line_table_is_folded(const struct line_table *table, uint64_t end)
{
	int other_line = 0, line;
	for (size_t i = count_rows_up_to(table, end); i-- > 0 && row_address(table, i) == end;) {
		if (!row_ends_sequence(table, i) ||
		    dwarf_lineno(dwarf_onesrcline(table->rows, i), &line) != 0)
			continue;
		if (other_line && other_line != line)
			return true;
		other_line = line;
	}
	return false;
}

struct source_line line_table_find_folded(struct line_table *table, uint64_t elf_addr,
					  unsigned start_line)
{
	struct source_line nearest = { 0 };
	size_t count = count_rows_up_to(table, elf_addr);
	for (size_t i = count; i-- > 0 && row_address(table, i) == row_address(table, count - 1);) {
		struct source_line row = read_row(table, i);
		if (row.line >= start_line && (!nearest.line || row.line < nearest.line))
			nearest = row;
	}
	return nearest;
}
