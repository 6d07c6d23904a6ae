/* sleepyd.conf. */
#include "common/protocol/wire.h"
#include "daemon/service/config/config_file.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

void fuzz(struct bytes input)
{
	only_file = file_of(input);
	AUTO(config_free) struct config config = config_with_defaults();
	struct error err = { "" };
	if (!config_read_file(&config, "/nowhere/sleepyd.conf", &err)) {
		REQUIRE(strstr(err.message, "/nowhere/sleepyd.conf:"));
		return;
	}
	REQUIRE(config.window_ns > 0 && config.keep_ns >= 0 && config.keep_bytes >= 0);
	ARRAY_FOREACH(rule, config.rules)
		REQUIRE(rule->hz == RULE_IS_SILENT || (rule->hz >= 1 && rule->hz <= WIRE_MAX_HZ));
}
