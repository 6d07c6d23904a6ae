#include "daemon/collector/heap/holdings.h"

#include "common/cleanup.h"

#include <math.h>

enum {
	MAX_BLOCKS = 1 << 22,
	MAX_MAPPINGS = 1 << 16, /* The kernel's usual limit. */
	OBJECT_PARTS = 256,	/* A sample stands for no whole number of objects. */
	MAX_UNPROVEN = 1024,
	LEAST_GRAIN = 64,
};
#define PROOF_NS (100 * MILLISECOND_NS)
#define MAX_WEIGHT 0x1p40 /* So that as many as may be live add up within 63 bits. */

struct amount {
	int64_t objects, bytes; /* The first in parts. */
};

struct site {
	struct row_key key;
	struct amount unreported, in_use;
	int64_t peak_bytes;
	uint64_t peak; /* The number of the peak that this is from. It has not changed since a later
			  one. */
	size_t pieces;
	UT_hash_handle hh;
};

struct block {
	uint64_t serial;
	struct site *site;
	struct amount amount; /* As it is held so far. */
	UT_hash_handle hh;
};

/* What is left of one. */
struct mapping_piece {
	uint64_t start, end;
	struct site *site;
	uint32_t thinning, held; /* It is held so many times: once, until it is proven. */
};

struct unproven {
	struct wire_allocation sample;
	const struct stack *stack; /* Only to compare. */
	uint32_t tid;
	int64_t time_ns;
};

struct holdings {
	struct site *sites;
	struct block *blocks;
	ARRAY(struct mapping_piece) mappings; /* By address. None overlap. */
	ARRAY(struct unproven) unproven;
	struct row *past;
	int64_t bytes, peak_bytes;
	uint64_t peaks;
};

struct holdings *holdings_create(void)
{
	return xcalloc(1, sizeof(struct holdings));
}

static void free_site(struct site *site)
{
	stack_release(site->key.stack);
	origin_release(site->key.origin);
	free(site);
}

void holdings_free(struct holdings *holdings)
{
	if (!holdings)
		return;
	HASH_FREE_ALL(holdings->blocks, free);
	HASH_FREE_ALL(holdings->sites, free_site);
	rows_free(&holdings->past);
	free(holdings->mappings.items);
	free(holdings->unproven.items);
	free(holdings);
}

static struct site *site_for(struct holdings *holdings, const struct row_key *key)
{
	struct site *site;
	HASH_FIND(hh, holdings->sites, key, sizeof *key, site);
	if (site)
		return site;
	site = xcalloc(1, sizeof *site);
	site->key = *key;
	stack_hold(key->stack);
	origin_hold(key->origin);
	HASH_ADD(hh, holdings->sites, key, sizeof *key, site);
	return site;
}

/* A heap that grows has a new peak with each sample, so a site notes its part only as it changes.
 */
static void catch_up_with_peak(const struct holdings *holdings, struct site *site)
{
	if (site->peak != holdings->peaks)
		site->peak_bytes = site->in_use.bytes;
	site->peak = holdings->peaks;
}

static void change(struct holdings *holdings, struct site *site, struct amount amount, int sign)
{
	catch_up_with_peak(holdings, site);
	site->pieces += sign;
	site->in_use.objects += sign * amount.objects;
	site->in_use.bytes += sign * amount.bytes;
	holdings->bytes += sign * amount.bytes;
	if (holdings->bytes > holdings->peak_bytes) {
		holdings->peak_bytes = holdings->bytes;
		holdings->peaks++;
	}
}

/* Of the inverse of its chance. */
static struct amount amount_of(uint64_t size, uint32_t period, uint32_t thinning)
{
	double objects = period ? thinning / -expm1(-(double)MAX(size, 1) / period) : thinning;
	return (struct amount){ llround(fmin(objects * OBJECT_PARTS, MAX_WEIGHT)),
				llround(fmin(objects * (double)size, MAX_WEIGHT)) };
}

static struct amount amount_of_piece(const struct mapping_piece *piece)
{
	return amount_of(piece->end - piece->start, 0, piece->held);
}

/* The first that ends above `address`. */
static size_t find_piece(const struct holdings *holdings, uint64_t address)
{
	size_t low = 0, high = holdings->mappings.count;
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (holdings->mappings.items[middle].end > address)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

static bool add_piece(struct holdings *holdings, struct mapping_piece piece)
{
	size_t at = find_piece(holdings, piece.start), count = holdings->mappings.count;
	if (piece.start >= piece.end || count == MAX_MAPPINGS)
		return count < MAX_MAPPINGS;
	ARRAY_PUSH(holdings->mappings, piece);
	struct mapping_piece *place = &holdings->mappings.items[at];
	memmove(place + 1, place, (count - at) * sizeof piece);
	*place = piece;
	change(holdings, piece.site, amount_of_piece(&piece), 1);
	return true;
}

void holdings_release_range(struct holdings *holdings, uint64_t start, uint64_t size)
{
	uint64_t end = start + MIN(size, UINT64_MAX - start);
	size_t first = find_piece(holdings, start), last = first;
	struct mapping_piece *pieces = holdings->mappings.items;
	for (; size && last < holdings->mappings.count && pieces[last].start < end; last++)
		change(holdings, pieces[last].site, amount_of_piece(&pieces[last]), -1);
	if (last == first)
		return;
	struct mapping_piece below = pieces[first], above = pieces[last - 1];
	memmove(pieces + first, pieces + last, (holdings->mappings.count - last) * sizeof *pieces);
	holdings->mappings.count -= last - first;
	below.end = start;
	above.start = end;
	add_piece(holdings, below);
	add_piece(holdings, above);
}

void holdings_release_block(struct holdings *holdings, uint64_t serial)
{
	struct block *block;
	HASH_FIND(hh, holdings->blocks, &serial, sizeof serial, block);
	if (!block)
		return;
	change(holdings, block->site, block->amount, -1);
	HASH_DEL(holdings->blocks, block);
	free(block);
}

void holdings_release_all(struct holdings *holdings)
{
	for (struct block *block = holdings->blocks; block; block = block->hh.next)
		change(holdings, block->site, block->amount, -1);
	HASH_FREE_ALL(holdings->blocks, free);
	holdings_release_range(holdings, 0, UINT64_MAX);
}

static bool add_block(struct holdings *holdings, struct block block)
{
	holdings_release_block(holdings, block.serial);
	if (HASH_COUNT(holdings->blocks) == MAX_BLOCKS)
		return false;
	struct block *kept = xmemdup(&block, sizeof block);
	HASH_ADD(hh, holdings->blocks, serial, sizeof block.serial, kept);
	change(holdings, block.site, block.amount, 1);
	return true;
}

static void prove(struct holdings *holdings, const struct wire_allocation *sample)
{
	struct block *block = NULL;
	if (sample->period)
		HASH_FIND(hh, holdings->blocks, &sample->block, sizeof sample->block, block);
	if (block) {
		change(holdings, block->site, block->amount, -1);
		block->amount = amount_of(sample->size, sample->period, sample->thinning);
		change(holdings, block->site, block->amount, 1);
	}
	for (size_t at = find_piece(holdings, sample->block);
	     !sample->period && at < holdings->mappings.count; at++) {
		struct mapping_piece *piece = &holdings->mappings.items[at];
		if (piece->start >= sample->block + sample->size)
			break;
		change(holdings, piece->site, amount_of_piece(piece), -1);
		piece->held = piece->thinning;
		change(holdings, piece->site, amount_of_piece(piece), 1);
	}
}

/* `next` is the place of a new sample, or NULL. */
static void prove_earlier(struct holdings *holdings, const struct row_key *next, int64_t now_ns)
{
	size_t kept = 0;
	ARRAY_FOREACH(one, holdings->unproven) {
		if (now_ns - one->time_ns >= PROOF_NS ||
		    (next && one->stack == next->stack && one->tid == next->tid))
			prove(holdings, &one->sample);
		else
			holdings->unproven.items[kept++] = *one;
	}
	holdings->unproven.count = kept;
}

void holdings_prove(struct holdings *holdings, int64_t now_ns)
{
	prove_earlier(holdings, NULL, now_ns);
}

/* A moved mapping was drawn when the old one was. Returns its thinning, or 0 if it was not. */
static uint32_t release_old_mapping(struct holdings *holdings, const struct wire_allocation *sample)
{
	size_t at = find_piece(holdings, sample->old_start);
	uint32_t thinning = at < holdings->mappings.count &&
					    holdings->mappings.items[at].start <= sample->old_start
				    ? holdings->mappings.items[at].thinning
				    : 0;
	holdings_release_range(holdings, sample->old_start, sample->old_size);
	return thinning;
}

bool holdings_add(struct holdings *holdings, struct row_key key,
		  const struct wire_allocation *sample, int64_t now_ns)
{
	uint32_t thinning =
		sample->old_start ? release_old_mapping(holdings, sample) : sample->thinning;
	if (!thinning)
		return true;
	struct amount amount = amount_of(sample->size, sample->period, thinning);
	double grain = (double)amount.bytes - (double)sample->size;
	key.state = grain < LEAST_GRAIN ? 0 : (int32_t)lround(log2(grain));
	struct site *site = site_for(holdings, &key);
	site->unreported.objects = add_saturating(site->unreported.objects, amount.objects);
	site->unreported.bytes = add_saturating(site->unreported.bytes, amount.bytes);
	if (thinning > 1)
		prove_earlier(holdings, &key, now_ns);
	uint32_t held = holdings->unproven.count < MAX_UNPROVEN ? 1 : thinning;
	if (held < thinning)
		ARRAY_PUSH(holdings->unproven,
			   (struct unproven){ *sample, key.stack, key.tid, now_ns });
	if (sample->period)
		return add_block(holdings,
				 (struct block){ .serial = sample->block,
						 site,
						 amount_of(sample->size, sample->period, held) });
	holdings_release_range(holdings, sample->block, sample->size);
	return add_piece(holdings,
			 (struct mapping_piece){ sample->block, sample->block + sample->size, site,
						 thinning, held });
}

int64_t holdings_bytes(const struct holdings *holdings)
{
	return holdings->bytes;
}

static int64_t whole_objects(int64_t parts)
{
	return parts / OBJECT_PARTS + (parts % OBJECT_PARTS >= OBJECT_PARTS / 2);
}

void holdings_report(struct holdings *holdings, struct recording *recording)
{
	struct site *site, *next;
	HASH_ITER(hh, holdings->sites, site, next) {
		catch_up_with_peak(holdings, site);
		struct values values = { { [HEAP_ALLOC_OBJECTS] =
						   whole_objects(site->unreported.objects),
					   [HEAP_ALLOC_SPACE] = site->unreported.bytes } };
		site->unreported = (struct amount){ 0 };
		struct row_key of_any_thread = site->key;
		of_any_thread.tid = 0;
		memset(of_any_thread.thread, 0, sizeof of_any_thread.thread);
		rows_add(&holdings->past, &of_any_thread, values, (struct interval){ 0 });
		values.of[HEAP_INUSE_OBJECTS] = whole_objects(site->in_use.objects);
		values.of[HEAP_INUSE_SPACE] = site->in_use.bytes;
		values.of[HEAP_PEAK_SPACE] = site->peak_bytes;
		recording_add_row(recording, &site->key, values, (struct interval){ 0 });
		if (site->pieces || site->peak_bytes)
			continue;
		HASH_DEL(holdings->sites, site);
		free_site(site);
	}
}

void holdings_add_past(const struct holdings *holdings, struct row **rows)
{
	for (const struct row *row = holdings->past; row; row = row->hh.next)
		rows_add(rows, &row->key, row->values, row->extent);
}
