#include "daemon/collector/ingest/hello.h"

#include "common/numbers.h"

#include <string.h>

bool hello_is_possible_rate(uint32_t engine, int64_t period_ns)
{
	return engine == WIRE_ENGINE_NONE ||
	       (engine <= WIRE_ENGINE_PERF && period_ns >= SECOND_NS / WIRE_MAX_HZ &&
		period_ns <= SECOND_NS);
}

bool hello_parse(const void *message, size_t size, struct hello *hello, struct error *err)
{
	const struct wire_hello *wire = message;
	if (size < offsetof(struct wire_hello, engine) || wire->header.type != WIRE_HELLO ||
	    wire->magic != WIRE_MAGIC)
		return error_set(err, "it does not speak Sleepy's protocol");
	if (wire->version != WIRE_VERSION)
		return error_set(err,
				 "its libsleepy.so speaks version %u of the protocol, and this "
				 "sleepyd %d; restart %s",
				 wire->version, WIRE_VERSION,
				 wire->version < WIRE_VERSION ? "the program" : "sleepyd");
	if (size < sizeof *wire)
		return error_set(err, "its hello is cut short");
	if (!hello_is_possible_rate(wire->engine, wire->period_ns))
		return error_set(err, "its engine or rate is impossible");

	const char **strings[] = { &hello->program, &hello->command, &hello->service,
				   &hello->labels };
	const char *at = wire->strings, *end = (const char *)message + size;
	for (size_t i = 0; i < COUNT_OF(strings); i++) {
		const char *nul = memchr(at, '\0', end - at);
		if (!nul)
			return error_set(err, "its hello is cut short");
		*strings[i] = at;
		at = nul + 1;
	}
	hello->wire = wire;
	return true;
}
