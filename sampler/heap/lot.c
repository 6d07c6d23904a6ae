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
	SAMPLES_PER_WINDOW = 256, /* Of one size, at the usual period. */
};
#define WINDOW_NS (100 * MILLISECOND_NS)

static _Atomic uint32_t early_samples;
static struct size_class {
	_Atomic int64_t window;
	_Atomic uint32_t count, count_before;
} classes[64];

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

uint32_t lot_thin(struct heap_lot *lot, uint64_t size)
{
	if (!settings.heap_period && next_period() < HEAP_USUAL_PERIOD)
		early_samples++;
	struct size_class *class = &classes[__builtin_clzll(size | 1)];
	int64_t window = coarse_clock_ns() / WINDOW_NS, last = class->window;
	if (last != window && atomic_compare_exchange_strong(&class->window, &last, window)) {
		uint32_t count = atomic_exchange(&class->count, 0);
		class->count_before = window == last + 1 ? count : 0;
	}
	uint32_t count = ++class->count, before = class->count_before;
	/* Whoever asks for a shorter period gets that many more. */
	uint32_t most = SAMPLES_PER_WINDOW *
			MAX(1, HEAP_USUAL_PERIOD / (settings.heap_period ?: INT32_MAX));
	uint32_t one_in = window ? 1 + MAX(count, before) / most : 1;
	return draw(lot) % one_in ? 0 : one_in;
}
