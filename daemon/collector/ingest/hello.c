#include "daemon/collector/ingest/hello.h"

#include "common/numbers.h"

#include <string.h>

bool greeting_is_possible_rate(uint32_t engine, int64_t period_ns)
{
	return engine == WIRE_ENGINE_NONE ||
	       (engine <= WIRE_ENGINE_PERF && period_ns >= SECOND_NS / WIRE_MAX_HZ &&
		period_ns <= SECOND_NS);
}

bool greeting_parse(const void *message, size_t size, struct greeting *greeting, struct error *err)
{
	const struct wire_hello *hello = message;
	if (size < offsetof(struct wire_hello, engine) || hello->header.type != WIRE_HELLO ||
	    hello->magic != WIRE_MAGIC)
		return error_set(err, "it does not speak Sleepy's protocol");
	if (hello->version < 1 || hello->version > WIRE_VERSION)
		return error_set(err,
				 "it speaks version %u of the protocol, and this sleepyd only up "
				 "to %d; upgrade sleepyd",
				 hello->version, WIRE_VERSION);
	if (size < sizeof *hello)
		return error_set(err, "its hello is cut short");
	if (!greeting_is_possible_rate(hello->engine, hello->period_ns))
		return error_set(err, "its engine or rate is impossible");

	const char **strings[] = { &greeting->program, &greeting->command, &greeting->service,
				   &greeting->labels };
	const char *at = hello->strings, *end = (const char *)message + size;
	for (size_t i = 0; i < COUNT_OF(strings); i++) {
		const char *nul = memchr(at, '\0', end - at);
		if (!nul)
			return error_set(err, "its hello is cut short");
		*strings[i] = at;
		at = nul + 1;
	}
	greeting->hello = hello;
	return true;
}
