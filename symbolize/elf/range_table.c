#include "symbolize/elf/range_table.h"

#include <stdlib.h>

void range_table_add(struct range_table *table, uint64_t start, uint64_t end, size_t value)
{
	if (start < end)
		ARRAY_PUSH(table->ranges, (struct range){ start, end, value, 0 });
}

static int compare_ranges(const void *left, const void *right)
{
	const struct range *a = left, *b = right;
	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return (a->value > b->value) - (a->value < b->value);
}

void range_table_sort(struct range_table *table)
{
	size_t in_order = 1;
	while (in_order < table->ranges.count &&
	       compare_ranges(&table->ranges.items[in_order - 1], &table->ranges.items[in_order]) <=
		       0)
		in_order++;
	if (in_order < table->ranges.count)
		qsort(table->ranges.items, table->ranges.count, sizeof(struct range),
		      compare_ranges);
	uint64_t reach = 0;
	ARRAY_FOREACH(range, table->ranges)
		range->reach = reach = MAX(reach, range->end);
}

void range_table_free(struct range_table *table)
{
	free(table->ranges.items);
	*table = (struct range_table){ 0 };
}

static const struct range *find_before(const struct range_table *table, uint64_t address,
				       size_t index)
{
	const struct range *ranges = table->ranges.items;
	while (index-- > 0 && ranges[index].reach > address)
		if (ranges[index].end > address)
			return &ranges[index];
	return NULL;
}

const struct range *range_table_find_until(const struct range_table *table, uint64_t address,
					   uint64_t *until)
{
	size_t low = 0, high = table->ranges.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (table->ranges.items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	const struct range *found = find_before(table, address, low);
	if (low < table->ranges.count)
		*until = MIN(*until, table->ranges.items[low].start);
	if (found)
		*until = MIN(*until, found->end);
	return found;
}

const struct range *range_table_find(const struct range_table *table, uint64_t address)
{
	return range_table_find_until(table, address, &(uint64_t){ UINT64_MAX });
}

const struct range *range_table_next(const struct range_table *table, uint64_t address,
				     const struct range *previous)
{
	return find_before(table, address, previous - table->ranges.items);
}
