/* A process's holdings, against a model that keeps every page and every peak. */
#include "common/cleanup.h"
#include "daemon/collector/heap/holdings.h"
#include "tests/unit/suite.h"

enum { PAGE = 4096, PAGES = 64, SITES = 3, STEPS = 300, NOBODY = -1 };

static const char *const names[SITES] = { "a", "b", "c" };

static struct row_key key_of(int site)
{
	static struct origin *origin;
	origin = origin ?: origin_create(1, "program", "");
	static struct stack *stacks[SITES];
	stacks[site] = stacks[site] ?: stack_of_marker(names[site]);
	return (struct row_key){
		.stack = stacks[site], .origin = origin, .kind = SAMPLE_HEAP, .tid = 1
	};
}

static int64_t reported(const struct recording *recording, int site, enum heap_type type)
{
	int64_t sum = 0;
	for (const struct row *row = recording->rows; row; row = row->hh.next)
		sum += row->key.stack == key_of(site).stack ? row->values.of[type] : 0;
	return sum;
}

START_TEST(mappings_that_overlap_and_split_add_up_as_their_pages_do)
{
	srandom(_i);
	struct holdings *holdings = holdings_create();
	struct recording *recording = recording_create();
	int owners[PAGES];
	memset(owners, NOBODY, sizeof owners);
	int64_t allocated[SITES] = { 0 }, at_peak[SITES] = { 0 }, peak = 0;
	for (int step = 0; step < STEPS; step++) {
		int64_t first = random() % PAGES, count = 1 + random() % MIN(PAGES - first, 9);
		int owner = (int)(random() % (SITES + 1)) - 1;
		struct wire_allocation sample = { (first + 1) * PAGE, count * PAGE, .thinning = 1 };
		if (owner == NOBODY) {
			holdings_release_range(holdings, sample.block, sample.size);
		} else {
			ck_assert(holdings_add(holdings, key_of(owner), &sample, 0));
			allocated[owner] += count * PAGE;
		}
		int64_t held[SITES] = { 0 };
		for (int page = 0; page < PAGES; page++) {
			owners[page] = page >= first && page < first + count ? owner : owners[page];
			if (owners[page] != NOBODY)
				held[owners[page]] += PAGE;
		}
		ck_assert_int_eq(holdings_bytes(holdings), held[0] + held[1] + held[2]);
		if (holdings_bytes(holdings) > peak)
			memcpy(at_peak, held, sizeof held);
		peak = MAX(peak, holdings_bytes(holdings));
		if (random() % 8)
			continue;
		holdings_report(holdings, recording);
		for (int site = 0; site < SITES; site++) {
			ck_assert_int_eq(reported(recording, site, HEAP_ALLOC_SPACE),
					 allocated[site]);
			ck_assert_int_eq(reported(recording, site, HEAP_INUSE_SPACE), held[site]);
			ck_assert_int_eq(reported(recording, site, HEAP_PEAK_SPACE), at_peak[site]);
		}
	}
	holdings_free(holdings);
	recording_free(recording);
}
END_TEST

START_TEST(a_thinned_block_is_held_in_full_once_it_lasts)
{
	enum { SIZE = 1 << 20, THINNING = 50 };
	struct holdings *holdings = holdings_create();
	struct wire_allocation sample = { 1, SIZE, .period = 1, .thinning = THINNING };
	holdings_add(holdings, key_of(0), &sample, 0);
	sample.block++;
	holdings_add(holdings, key_of(1), &sample, 0);
	ck_assert_int_eq(holdings_bytes(holdings) / SIZE, 2);
	sample.block++;
	holdings_add(holdings, key_of(0), &sample, 0);
	ck_assert_int_eq(holdings_bytes(holdings) / SIZE, THINNING + 2);
	holdings_release_block(holdings, sample.block);
	holdings_prove(holdings, SECOND_NS);
	ck_assert_int_eq(holdings_bytes(holdings) / SIZE, THINNING + THINNING);
	holdings_release_all(holdings);
	ck_assert_int_eq(holdings_bytes(holdings), 0);
	holdings_free(holdings);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, mappings_that_overlap_and_split_add_up_as_their_pages_do, 0, 8);
	tcase_add_test(tests, a_thinned_block_is_held_in_full_once_it_lasts);
}
