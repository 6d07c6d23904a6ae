#include "sampler/heap/lot.h"

#include "common/protocol/heap_period.h"
#include "sampler/modules/coarse_clock.h"
#include "sampler/sys/process_state.h"
#include "sampler/sys/settings.h"

#include <stdatomic.h>

enum {
	FRACTION_BITS = 16,
	LN_2 = 45426, /* With that many bits. */
	SAMPLES_PER_DOUBLING = 64,
	PLACES = 256,
	PROBES = 4,
	/* Samples in a window, at the usual period. */
	RARE = 16,
	MOST_OF_PLACE = 256,
	MOST_OF_SIZE = 1024,
};
#define WINDOW_NS (100 * MILLISECOND_NS)

static _Atomic uint32_t early_samples;

struct tally {
	_Atomic uint64_t key;
	_Atomic int64_t window;
	_Atomic uint32_t count, count_before;
};

/* The id keeps the children of one parent from drawing alike. */
static uint64_t draw(struct heap_lot *lot)
{
	static _Atomic uint64_t threads;
	if (!lot->seed)
		lot->seed = (uint32_t)scramble((uint64_t)kernel_clock_ns(CLOCK_MONOTONIC) +
					       scramble(++threads));
	return scramble(scramble(++lot->seed) + (uint64_t)process.pid);
}

/* Of `number` over 2 to the 64th, negated. Each squaring gives one more bit. */
static uint64_t log2_of_fraction(uint64_t number)
{
	int zeros = __builtin_clzll(number);
	uint64_t mantissa = number << zeros >> 32, bits = 0;
	for (int i = 0; i < FRACTION_BITS; i++) {
		mantissa = mantissa * mantissa >> 31;
		bits = bits << 1 | mantissa >> 32;
		mantissa >>= bits & 1;
	}
	return ((uint64_t)(zeros + 1) << FRACTION_BITS) - bits;
}

static uint32_t next_period(void)
{
	if (settings.heap_period)
		return settings.heap_period;
	uint32_t period = HEAP_FIRST_PERIOD << early_samples / SAMPLES_PER_DOUBLING;
	return MIN(period, HEAP_USUAL_PERIOD);
}

void lot_draw_gap(struct heap_lot *lot)
{
	lot->period = next_period();
	uint64_t gap = log2_of_fraction(draw(lot) | 1) * LN_2 >> FRACTION_BITS;
	lot->bytes_left = (int64_t)(gap * lot->period >> FRACTION_BITS);
}

/* Returns how many there have been in this window, or else in the one before. */
static uint32_t count_in(struct tally *tally, int64_t window)
{
	int64_t last = tally->window;
	if (last != window && atomic_compare_exchange_strong(&tally->window, &last, window)) {
		uint32_t count = atomic_exchange(&tally->count, 0);
		tally->count_before = window == last + 1 ? count : 0;
	}
	uint32_t count = ++tally->count, before = tally->count_before;
	return MAX(count, before);
}

/* Where too many are busy, some share one. */
static struct tally *tally_of_place(uint64_t key, int64_t window)
{
	static struct tally tallies[PLACES];
	struct tally *tally = NULL;
	for (int probe = 0; probe < PROBES; probe++) {
		tally = &tallies[(key + probe) % PLACES];
		if (tally->window + 1 < window)
			tally->key = key;
		if (tally->key == key)
			break;
	}
	return tally;
}

static uint32_t thin(uint32_t count, uint32_t most, struct heap_lot *lot)
{
	/* Whoever asks for a shorter period gets that many more. */
	uint32_t one_in =
		1 + count / most / MAX(1, HEAP_USUAL_PERIOD / (settings.heap_period ?: INT32_MAX));
	return draw(lot) % one_in ? 0 : one_in;
}

uint32_t lot_thin(struct heap_lot *lot, uint64_t size, uintptr_t place)
{
	static struct tally of_size[64];
	if (!settings.heap_period && next_period() < HEAP_USUAL_PERIOD)
		early_samples++;
	int64_t window = coarse_clock_ns() / WINDOW_NS;
	if (!window)
		return 1;
	int size_class = __builtin_clzll(size | 1);
	uint32_t count = count_in(tally_of_place(scramble(scramble(place) + size_class), window),
				  window),
		 one_in = thin(count, MOST_OF_PLACE, lot);
	if (!one_in || count <= RARE)
		return one_in;
	return one_in * thin(count_in(&of_size[size_class], window), MOST_OF_SIZE, lot);
}
