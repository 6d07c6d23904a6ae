#include "daemon/collector/ingest/rules_ahead.h"

#include "daemon/collector/code/whole_rules.h"
#include "unwind/rule_file.h"

#include <sys/mman.h>

enum {
	/* So many are copied for the cost of one: from a file of all, and one by one. */
	PAGES_PER_MISS = 150,
	KNOWN_PAGES_PER_MISS = 40,
	FEW_MISSES = 4,
	LIFE_PER_WORTH = 4,
	PROCESSES_AVERAGED = 4,
	POPULATE_WRITE = 23, /* MADV_POPULATE_WRITE, since Linux 5.14. */
};

static struct binary *program_of(const struct client *client)
{
	ARRAY_FOREACH(module, client->process.space.modules)
		if (module->is_program)
			return module->binary;
	return NULL;
}

/* The rest is kept for what is needed. */
static size_t most_ahead(const struct rule_table *table)
{
	return table->size - table->size / 4;
}

static bool give_all(struct rule_table *table, const struct loaded_module *module)
{
	struct bytes file = whole_rules_find(module->binary);
	if (!file.data || table->used + file.size > most_ahead(table))
		return false;
	/* One call is cheaper than a fault for each page. */
	uintptr_t end = (uintptr_t)rule_table_end(table);
	madvise((void *)align_down(end, (uintptr_t)getpagesize()), file.size, POPULATE_WRITE);
	rule_file_add_to(file, table, module->identity);
	return true;
}

/* Those that any process has needed, where there are no whole rules. */
static void give_known(struct rule_table *table, const struct loaded_module *module)
{
	const struct rule_cache *cache = binary_rules(module->binary);
	for (size_t i = 0; i < rule_cache_page_count(cache) && table->used < most_ahead(table);
	     i++) {
		uint64_t elf_addr;
		const struct rule_page *page = rule_cache_page_at(cache, i, &elf_addr);
		rule_table_add(table, module->identity, elf_addr, page);
	}
}

void rules_ahead_note_miss(struct client *client, struct loaded_module *module)
{
	struct rule_table *table = &client->channel.rules;
	if (!client->process.control || module->has_all_rules)
		return;
	whole_rules_note_miss(module->binary);
	const struct binary *program = program_of(client);
	int64_t usual_ticks = program ? program->usual_ticks : 0;
	module->misses++;
	ARRAY_FOREACH(each, client->process.space.modules) {
		int64_t pages = (int64_t)whole_rules_pages(each->binary),
			worth = FEW_MISSES + pages / PAGES_PER_MISS;
		bool will_pay = (each->misses || each->is_program) &&
				(!usual_ticks || usual_ticks >= LIFE_PER_WORTH * worth);
		bool is_due = will_pay || each->misses >= worth;
		if (pages && is_due && !each->has_all_rules)
			each->has_all_rules = give_all(table, each);
	}
	size_t known = rule_cache_page_count(binary_rules(module->binary));
	if (!module->has_all_rules && module->misses - module->misses_when_given >=
					      FEW_MISSES + (int64_t)known / KNOWN_PAGES_PER_MISS) {
		module->misses_when_given = module->misses;
		give_known(table, module);
	}
}

void rules_ahead_note_end(const struct client *client)
{
	struct binary *program = program_of(client);
	if (!program)
		return;
	int64_t ticks = client->ticks + 1;
	program->usual_ticks +=
		(ticks - program->usual_ticks) / (program->usual_ticks ? PROCESSES_AVERAGED : 1);
}
